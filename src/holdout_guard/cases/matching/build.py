"""Builds a set's index."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from holdout_guard.cases.cells import cells_of, key_hash
from holdout_guard.cases.index import serialized
from holdout_guard.cases.layouts import Role
from holdout_guard.cases.matching import seeds
from holdout_guard.cases.matching.evidence import Texts, fold_text, weigh
from holdout_guard.cases.matching.rows import RowTableBuilder
from holdout_guard.cases.reader import CaseReader
from holdout_guard.content.storage import Origin
from holdout_guard.content.values import items


def build_index(reader: CaseReader, key_field: str | None, names: Mapping[str, Sequence[bytes]]) -> bytes:
    """`names` has the fingerprints of an encrypted file's first cases, with zeros for those that keep their own."""
    given = {path: iter(own) for path, own in names.items()}
    files: Counter[str] = Counter()
    fingerprints, texts = bytearray(), Texts()
    first_with: dict[bytes, int] = {}
    firsts: list[int] = []  # A case that the set repeats is indexed once, or it would pass for shared text.
    builders: dict[tuple[str, ...], RowTableBuilder] = {}
    keys: list[tuple[int, int]] = []
    for number, case in enumerate(reader.cases()):
        files[case.path] += 1
        name = next(given.get(reader.file, iter(())), b"") if given else b""
        fingerprints += name if any(name) else case.fingerprint
        folded = [
            (text, words)
            for text in dict.fromkeys(case.texts)
            if text.role is not Role.LABEL and (words := fold_text(text))
        ]
        firsts.append(first_with.setdefault(hashlib.sha256(b"\n".join(words for _, words in folded)).digest(), number))
        if firsts[-1] == number:
            texts.add(number, folded)
        if case.columns and (cells := cells_of(case.record)):
            if case.columns not in builders:
                builders[case.columns] = RowTableBuilder(case.columns)
            builders[case.columns].add(number, cells)
        keys += [(key, number) for value in case.keys for item in items(value) if (key := key_hash(item))]
    fields = weigh(texts)
    del texts, first_with
    chosen, tables = seeds.choose(fields), [builder.table() for builder in builders.values()]
    is_recognisable = np.isin(firsts, fields.cases)
    for table in tables:
        is_recognisable[table.recognisable] = True
    twins, key_pairs = np.argsort(firsts, kind="stable"), np.array(sorted(keys), np.uint64).reshape(-1, 2)
    numbers = {
        "words": fields.words,
        "field_ends": fields.ends,
        "field_cases": fields.cases,
        "field_likely": chosen.likely,
        "field_needs": chosen.needs,
        "field_checksums": fields.checksums,
        "seeds": chosen.hashes,
        "seed_fields": chosen.fields,
        "seed_offsets": chosen.offsets,
        "firsts": np.sort(firsts),  # For each case in `twins`, the first case with the same texts.
        "twins": twins,
        "key_cases": key_pairs[:, 1],
        **{f"row_cases {n}": table.cases for n, table in enumerate(tables)},
        **{f"row_cells {n}": table.cells for n, table in enumerate(tables)},
    }
    octets = {
        "weights": fields.weights,
        "evidence": fields.evidence,
        "field_modes": fields.modes,
        "field_roles": fields.roles,
    }
    octets |= {f"row_bits {n}": table.bits for n, table in enumerate(tables)}
    arrays = {
        "fingerprints": bytes(fingerprints),
        "keys": key_pairs[:, 0].tobytes(),
        **{name: values.astype(np.uint32).tobytes() for name, values in numbers.items()},
        **{name: values.astype(np.uint8).tobytes() for name, values in octets.items()},
    }
    facts = {
        "files": files,
        "seed_sizes": chosen.sizes,
        "tables": list(builders),
        "hashes": reader.hashes,
        "recognisable": int(is_recognisable.sum()) + len(reader.hashes),
        "key_field": key_field if keys else None,
        "field_seen": reader.field_seen,
        "elsewhere": bool(reader.origins - {Origin.GIT}),
        "waiting": [path for path, _ in reader.waiting],
        "gaps": reader.gaps,
    }
    return serialized(facts, arrays)
