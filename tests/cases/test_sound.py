"""What is a copy of a recording."""

import io
import sys

import numpy as np
import pytest
import soundfile
from corpora import copies_in, guarding
from pictures import found_by_overlap

SILENCE = np.zeros((3000, 2), np.int16)


def samples(seed):
    return np.concatenate([SILENCE, np.random.default_rng(seed).integers(-9000, 9000, (3000, 2), dtype=np.int16)])


def recording(values, container="WAV", depth="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, values, 16000, depth, format=container)
    return file.getvalue()


@pytest.fixture
def studio(tmp_path):
    return guarding(tmp_path, {"a.wav": recording(samples(1)), "quiet.wav": recording(SILENCE)})


def test_the_same_samples_are_a_copy_in_any_container_and_silence_is_not(studio):
    copies = {
        "a.flac": recording(samples(1), "FLAC"),
        "b.AIFF": recording(samples(1), "AIFF", "PCM_24"),
        "c.wav": recording(samples(1) / 32768, "WAV", "FLOAT"),
        "d.au": recording(samples(1), "AU", "DOUBLE"),
        "e.bin": recording(samples(1), "CAF", "PCM_32"),
    }
    others = {"other.flac": recording(samples(2), "FLAC"), "quiet.flac": recording(SILENCE, "FLAC")}
    assert copies_in(studio, copies | others) == set(copies)
    assert found_by_overlap(studio, *copies) == [(name, 1, "set/a.wav", "exact") for name in copies]


@pytest.mark.parametrize(
    ("content", "cause"), [(recording(samples(1), "OGG", "VORBIS"), "is lossy"), (b"fLaC\0\0\0\x22", "is damaged")]
)
def test_a_recording_that_cannot_be_compared_is_named(studio, content, cause):
    studio.write("a.ogg", content)
    assert studio.staged("--rule", "copy").warnings == [("copy", "a.ogg")]
    assert f"a.ogg: the recording {cause}" in studio.refused(3, "overlap", "a.ogg")


def test_without_soundfile_the_extra_is_named_and_nothing_is_remembered(studio, monkeypatch):
    studio.write("a.flac", recording(samples(1), "FLAC"))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "soundfile", None)
        assert "takes the `sound` extra" in studio.staged("--rule", "copy").text
        assert "takes the `sound` extra" in studio.refused(3, "overlap", "a.flac")
    assert studio.staged("--rule", "copy").errors == [("copy", "a.flac")]
