import pytest
from flows import IN_CODE, IN_FILE, TABLES, WHOLE, assert_as_marked, cases_in

SPLIT_AND_SCORE = """
a, b, c, d = train_test_split(X, y, random_state=0)
print(SVC().fit(a, c).score(b, d))
"""

BEFORE_THE_SPLIT = """
## a scaler
X = StandardScaler().fit_transform(X)  # preprocess
## a function that scales
X = scale(X)  # preprocess
## by hand
X = (X - X.mean()) / X.std()  # preprocess
## some columns
X[["weight"]] = MinMaxScaler().fit_transform(X[["weight"]])  # preprocess
## a median, in place
X["weight"].fillna(X["weight"].median(), inplace=True)  # preprocess
## a mode, as an attribute
X.ward.fillna(X.ward.mode()[0], inplace=True)  # preprocess
## each column
for column in X.columns:
    X.loc[X[column].isna(), column] = X[column].mean()  # preprocess
## in a function that changes its argument
def fill(table):
    table["weight"] = table["weight"].fillna(np.nanmean(table["weight"]))  # preprocess
fill(X)
## a group's mean
X["weight"] = X["weight"].fillna(X.groupby("ward")["weight"].transform("mean"))  # preprocess
## the label's mean for each category
X["ward"] = X["ward"].map(rows.groupby("ward")["sick"].mean())  # preprocess
## a vectoriser
from sklearn.feature_extraction.text import TfidfVectorizer
X = TfidfVectorizer().fit_transform(X["note"]).toarray()  # preprocess
## a selector whose choice is applied by name
from sklearn.feature_selection import SelectKBest
selector = SelectKBest(k=2).fit(X, y)  # preprocess
X = X[X.columns[selector.get_support()]]
## a pipeline of transforms
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
X = ColumnTransformer([("n", Pipeline([("s", StandardScaler())]), ["weight"])]).fit_transform(X)  # preprocess
## encoders
from sklearn.compose import ColumnTransformer
X = ColumnTransformer([("c", OneHotEncoder(), ["ward"])]).fit_transform(X)
X, y = OrdinalEncoder().fit_transform(X), LabelEncoder().fit_transform(y)
## constants
from sklearn.impute import SimpleImputer
X = SimpleImputer(strategy="constant").fit_transform(np.log1p(X.fillna(0) / 255))
## figures of each row, and of a window
X["mean"] = X.mean(axis=1)
X["trend"] = X["weight"].rolling(7).mean()
X = Normalizer().fit_transform(X)
## a column that is dropped again
X["weight"] = X["weight"].fillna(X["weight"].mean())
X = X.drop(columns=["weight"])
## a column that is inserted
X.insert(0, "scaled", scale(X.pop("weight")))  # preprocess
## a column that is not taken
X["weight"] = X["weight"].fillna(X["weight"].mean())
X = X[["pulse", "ward"]]
## a copy that is only plotted
shown = X.copy()
shown["weight"] = scale(shown["weight"])
plt.plot(shown)
## outliers are left out
X = X[X["weight"] < X["weight"].quantile(0.99)]
## each picture by itself
import cv2
pictures = []
for name in os.listdir("scans"):
    picture = cv2.imread(os.path.join("scans", name))
    pictures.append((picture - picture.mean()) / picture.std())
X = np.array(pictures)
## all pictures together
import cv2
X = np.array([cv2.imread(f"scans/{name}") for name in os.listdir("scans")])
X = X - X.mean(axis=0)  # preprocess
"""

WITH_SPLITS = """
## fitted on the training rows
a, b, c, d = train_test_split(X, y)
scaler = StandardScaler()
a, b = scaler.fit_transform(a), scaler.transform(b)
print(SVC().fit(a, c).score(b, d))
## fitted anew on the set, after the training rows have been transformed
a, b, c, d = train_test_split(X, y)
scaler = StandardScaler()
a, b = scaler.fit_transform(a), scaler.fit_transform(b)
print(SVC().fit(a, c).score(b, d))
## fitted on all rows after the split
a, b, c, d = train_test_split(X, y)
scaler = StandardScaler().fit(X)  # preprocess
print(SVC().fit(scaler.transform(a), c).score(scaler.transform(b), d))
## in a pipeline with the model
from sklearn.pipeline import make_pipeline
a, b, c, d = train_test_split(X, y)
print(make_pipeline(StandardScaler(), SVC()).fit(a, c).score(b, d))
## before only the validation split
a, b, c, d = train_test_split(X, y)
scaler = StandardScaler()
e, f, g, h = train_test_split(scaler.fit_transform(a), c)
model = SVC().fit(e, g)
print(model.score(f, h), model.score(scaler.transform(b), d))
## a series that is cut by position, into windows
series = MinMaxScaler().fit_transform(X)  # preprocess
cut = int(len(series) * 0.8)
def windows(values):
    return np.array([values[i - 9 : i] for i in range(9, len(values))]), values[9:]
(a, c), (b, d) = windows(series[:cut]), windows(series[cut - 9 :])
model = keras.Sequential()
model.fit(a, c)
print(np.sqrt(np.mean((model.predict(b) - d) ** 2)))
## a series that is cut by date
rows["weight"] = rows["weight"].fillna(rows["weight"].mean())  # preprocess
early, late = rows[rows["day"] < "2024"], rows[rows["day"] >= "2024"]
print(SVC().fit(early[["weight"]], early["sick"]).score(late[["weight"]], late["sick"]))
## a sample and the rest
rows["weight"] = scale(rows["weight"])  # preprocess
most = rows.sample(frac=0.8, random_state=0)
rest = rows.drop(most.index)
print(SVC().fit(most[["weight"]], most["sick"]).score(rest[["weight"]], rest["sick"]))
## a random mask
rows["weight"] = scale(rows["weight"])  # preprocess
mask = np.random.rand(len(rows)) < 0.8
print(SVC().fit(rows[mask][["weight"]], y[mask]).score(rows[~mask][["weight"]], y[~mask]))
## a network
a, b, c, d = train_test_split(StandardScaler().fit_transform(X), y)  # preprocess
net = torch.nn.Sequential()
optimiser = torch.optim.SGD(net.parameters())
torch.nn.MSELoss()(net(torch.tensor(a)), torch.tensor(c)).backward()
optimiser.step()
print((net(torch.tensor(b)).argmax(1) == d).sum())
## all rows are clustered for a chart
from sklearn.cluster import KMeans
plt.scatter(X["weight"], X["pulse"], c=KMeans(3).fit_predict(scale(X)))
a, b, c, d = train_test_split(X, y)
print(SVC().fit(a, c).score(b, d))
"""

WITH_FILES = """
## each table by its own mean
for table in (X, Xt):
    table["weight"] = table["weight"].fillna(table["weight"].mean())
print(SVC().fit(X, y).score(Xt, yt))
## each table by the mean of both
typical = pd.concat([X, Xt])["weight"].mean()  # preprocess
for table in (X, Xt):
    table["weight"] = table["weight"].fillna(typical)
print(SVC().fit(X, y).score(Xt, yt))
## a vocabulary of both
from tensorflow.keras.preprocessing.text import Tokenizer
words = Tokenizer()
words.fit_on_texts(list(X["note"]) + list(Xt["note"]))  # preprocess
keras.Sequential().fit(words.texts_to_sequences(X["note"]), y)
## word vectors of both
from gensim.models import Word2Vec
vectors = Word2Vec(sentences=pd.concat([X, Xt])["words"])  # preprocess
SVC().fit([np.mean([vectors.wv[word] for word in words], axis=0) for words in X["words"]], y)
## the set's width
net = keras.Sequential([keras.layers.Dense(len(np.unique(yt)), input_shape=Xt.shape[1:])])
net.fit(X.reshape(-1, Xt.shape[1]), keras.utils.to_categorical(y, yt.max() + 1))
"""


@pytest.mark.parametrize("code", cases_in(BEFORE_THE_SPLIT))
def test_what_is_done_before_the_split(tmp_path, code):
    assert_as_marked(tmp_path, IN_CODE, WHOLE, code + SPLIT_AND_SCORE)


@pytest.mark.parametrize("code", cases_in(WITH_SPLITS))
def test_a_set_that_is_split_off(tmp_path, code):
    assert_as_marked(tmp_path, IN_CODE, WHOLE, code)


@pytest.mark.parametrize("code", cases_in(WITH_FILES))
def test_a_set_in_a_file(tmp_path, code):
    assert_as_marked(tmp_path, IN_FILE, TABLES, code)
