"""Kernels as tables: each row pairs an expression of the language with the NumPy code that gives the same result."""

import warnings

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.special

TYPES = {
    "bool": np.bool_,
    "int32_t": np.int32,
    "int64_t": np.int64,
    "float": np.float32,
    "double": np.float64,
    "std::complex<float>": np.complex64,
    "std::complex<double>": np.complex128,
}


def identifier(element):
    return element.replace("std::complex<", "complex_").rstrip(">")


def sample(rng, shape, element):
    """Normal numbers of a C++ type; for the other types, values that often repeat."""
    dtype = np.dtype(TYPES[element])
    if dtype.kind in "bi":
        return np.asarray(rng.integers(-9, 10, shape) if dtype.kind == "i" else rng.random(shape) < 0.5).astype(dtype)
    x = rng.standard_normal(shape)
    return np.asarray(x + 1j * rng.standard_normal(shape) if dtype.kind == "c" else x).astype(dtype)


class Tables:
    """The kernels of one test module. They share a source file, which is traced once."""

    def __init__(self, namespace=None, prelude=""):
        self.namespace = {"np": np, "scipy": scipy, "sp": scipy.sparse, **(namespace or {})}
        self.source = prelude
        self.rows = {}

    def add(self, name, parameters, rows, setup=""):
        """`rows` maps C++ to Python text, or to None where the test checks it. `;` separates the parameters."""
        declarations = [parameter.strip() for parameter in parameters.split(";")]
        inputs = ", ".join(f'"{declaration.split()[-1]}"' for declaration in declarations)
        outputs = ", ".join(f'"r{k}"' for k in range(len(rows)))
        statements = "".join(f"  auto r{k} = {expression};\n" for k, expression in enumerate(rows))
        results = outputs.replace('"', "")
        self.source += (
            f"auto {name}({', '.join(declarations)}) {{\n  {setup}\n{statements}  return std::tuple{{{results}}};\n}}\n"
            f"SDLC_EXPORT({name}, inputs({inputs}), outputs({outputs}));\n"
        )
        self.rows[name] = rows

    def line_of(self, text):
        """How a message names the first line that holds `text`."""
        return f"kernel.cpp:{self.source[: self.source.index(text)].count(chr(10)) + 1}"

    def run(self, sdlc, target, name, options=(), **inputs):
        """The results by expression."""
        outputs = sdlc.run(self.source, inputs, target=target, kernel=name, options=options)
        return {expression: outputs[f"r{k}"] for k, expression in enumerate(self.rows[name])}

    def fail(self, sdlc, target, name, **inputs):
        return sdlc.fail(self.source, inputs, target=target, kernel=name)

    def check(self, sdlc, target, name, tolerance=0.0, options=(), **inputs):
        """Compares types, shapes and values. The tolerance counts rounding errors of the largest element."""
        results = self.run(sdlc, target, name, options, **inputs)
        mismatches = []
        for expression, reference in self.rows[name].items():
            if reference is None:
                continue
            with warnings.catch_warnings(action="ignore"):
                expected = eval(reference, {**self.namespace, **inputs})
            try:
                assert_same(results[expression], expected, tolerance)
            except AssertionError as error:
                mismatches.append(f"{expression} is not {reference}:{error}")
        assert not mismatches, "\n".join(mismatches)
        return results


def assert_same(actual, expected, tolerance=0.0):
    assert scipy.sparse.issparse(actual) == scipy.sparse.issparse(expected), "one is sparse and one dense"
    if scipy.sparse.issparse(actual):
        assert actual.has_canonical_format, "columns repeat or are out of order"
        assert actual.shape == expected.shape, f"{actual.shape} against {expected.shape}"
        if actual.shape[0] * actual.shape[1] > 10**6:
            actual, expected = (scipy.sparse.csr_array(x, copy=True) for x in (actual, expected))
            for x in actual, expected:
                x.sum_duplicates()
                x.eliminate_zeros()
            np.testing.assert_array_equal(actual.indptr, expected.indptr)
            np.testing.assert_array_equal(actual.indices, expected.indices)
            actual, expected = actual.data, expected.data
        else:
            actual, expected = actual.toarray(), expected.toarray()
    expected = np.asarray(expected)
    if tolerance == 0 or expected.dtype.kind in "bi":
        np.testing.assert_array_equal(actual, expected, strict=True)
    else:
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual, expected, 0, tolerance * np.finfo(expected.dtype).eps * scale, strict=True)
