import numpy as np
import pytest

from stppcheck.reference_impl.quadrature import integrate

CASES = {
    "smooth": (np.cos, np.sin),
    "omori": (lambda x: (x + 1e-7) ** -1.2, lambda x: 5 * (1e-7**-0.2 - (x + 1e-7) ** -0.2)),
    "jump": (lambda x: 1.0 + 3 * (x > 0.999), lambda x: x + 3 * np.maximum(x - 0.999, 0)),
}


def test_rows_of_different_difficulty_reach_their_closed_forms_within_the_stated_error():
    functions, integrals = zip(*CASES.values(), strict=True)

    def integrand(rows, x):
        return np.array([functions[row](each) for row, each in zip(rows, x, strict=True)])

    area = integrate(integrand, np.tile([0.0, 1.0, 10.0], (3, 1)), 1e-10, 1e-10)
    x = np.tile(np.geomspace(1e-8, 10, 40), (3, 1))
    exact = np.array([integral(x[0]) for integral in integrals])
    assert np.all(np.abs(area(x) - exact) <= area.error(x) + 1e-12)
    assert np.all(area.errors[:, -1] < 1e-6)


def test_the_inverse_is_the_quantile_function_and_infinite_beyond_the_total():
    area = integrate(lambda rows, x: np.exp(-x), np.array([[0.0, 40.0]]), 1e-12, 0)
    levels = np.array([[0.001, 0.5, 0.99, 1.5]])
    assert area.inverse(levels)[0] == pytest.approx([*-np.log1p(-levels[0, :3]), np.inf])


def test_an_integrand_that_cannot_be_resolved_reports_a_large_error():
    area = integrate(lambda rows, x: np.sin(1e7 * x) ** 2, np.array([[0.0, 1.0]]), 1e-9, 0, 64)
    assert area.errors[0, -1] > 1e-2
