import json
from functools import partial

import numpy as np
import pytest
import torch
from scipy import special

import sicmix
from sicmix.losses import cramer, series_compiled, series_numba, series_torch
from tests.support import shared

INTERVALS = [(0, 0), (0, 0.1), (0.1, 0.3), (0.35, 0.45), (0.4, 0.6), (0.8, 1), (0.9, 1), (1, 1)]
KERNELS = {
    "numba": series_numba.series_distance,
    "torch": series_torch.series_distance,
    "fused": partial(series_compiled.series_distance, compiled=False),
}


@pytest.fixture(params=KERNELS.values(), ids=KERNELS, autouse=True)
def kernel(request, monkeypatch):
    monkeypatch.setattr(cramer, "kernel_for", lambda *_: request.param)


def integrated(weight, alpha, beta, lower, upper):
    """∫(F − Q)² by Gauss-Legendre over SciPy's CDF, on pieces that shrink toward 0 and 1."""
    ends = np.geomspace(1e-12, 0.01, 30)
    knots = np.unique(np.concatenate([np.linspace(0, 1, 201), ends, 1 - ends, lower, upper]))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    half = np.diff(knots)[:, None] / 2
    at = knots[:-1, None] + half * (1 + nodes)
    predicted = sum(w * special.betainc(a, b, at) for w, a, b in zip(weight, alpha, beta))
    ramps = [np.interp(at, [a, b], [0, 1]) if b > a else at >= a for a, b in zip(lower, upper)]
    return (half * weights * (predicted - np.mean(ramps, 0)) ** 2).sum()


def value_and_gradients(weight, alpha, beta, lower, upper):
    """In float32; the gradients are by weight, log α and log β."""
    tensors = [torch.tensor(v, dtype=torch.float32) for v in (weight, alpha, beta, lower, upper)]
    w, a, b = (tensor.requires_grad_() for tensor in tensors[:3])
    distance = sicmix.cramer_distance(*tensors)
    distance.backward()
    return (
        distance.item(),
        w.grad.numpy(),
        (a.grad * a).detach().numpy(),
        (b.grad * b).detach().numpy(),
    )


def random_case(seed):
    random = np.random.default_rng(seed)
    count = 1 + seed % 4
    mean = np.clip(special.expit(random.normal(0, 3.5, count)), 1e-4, 1 - 1e-4)
    concentration = np.exp(random.uniform(np.log(0.5), np.log(1000), count))
    lower, upper = np.array(INTERVALS)[random.integers(len(INTERVALS), size=1 + seed % 5)].T
    weight = random.dirichlet(np.ones(count))
    return weight, mean * concentration, (1 - mean) * concentration, lower, upper


@pytest.mark.parametrize("seed", range(24))
def test_value_and_gradient_match_an_independent_integration(seed):
    case = random_case(seed)
    distance, _, by_alpha, by_beta = value_and_gradients(*case)
    assert distance == pytest.approx(integrated(*case), abs=1e-4)
    for position, gradient in ((1, by_alpha), (2, by_beta)):
        for k, step in enumerate(1e-5 * np.eye(len(gradient))):
            up, down = list(case), list(case)
            up[position], down[position] = (
                case[position] * np.exp(step),
                case[position] / np.exp(step),
            )
            slope = (integrated(*up) - integrated(*down)) / 2e-5
            assert gradient[k] == pytest.approx(slope, abs=1e-4)


def test_value_and_gradient_match_the_reference_file():
    for case in json.loads(shared("reference/cramer.json").read_text())["cases"]:
        arguments = (case[key] for key in ("weight", "alpha", "beta", "lower", "upper"))
        distance, _, by_alpha, by_beta = value_and_gradients(*arguments)
        assert distance == pytest.approx(case["distance"], abs=1e-4)
        assert by_alpha == pytest.approx(case["d_log_alpha"], abs=1e-4)
        assert by_beta == pytest.approx(case["d_log_beta"], abs=1e-4)


@pytest.mark.parametrize(("concentration", "tolerance"), [(20, 1e-5), (1000, 1e-3)])
@pytest.mark.parametrize("width", [0, 1e-7])
def test_an_exact_label_inside_the_range(concentration, tolerance, width):
    case = [1.0], [0.4 * concentration], [0.6 * concentration], [0.4], [0.4 + width]
    assert value_and_gradients(*case)[0] == pytest.approx(integrated(*case), abs=tolerance)


def test_the_gradient_is_the_derivative_of_the_value_in_every_argument():
    generator = torch.Generator().manual_seed(0)
    weight, alpha, beta = 0.1 + 5 * torch.rand(3, 2, 3, 3, dtype=torch.float64, generator=generator)
    lower = torch.rand(2, 3, 2, dtype=torch.float64, generator=generator) / 2
    mixture = [part.requires_grad_() for part in (weight.softmax(-1), alpha, beta)]
    assert torch.autograd.gradcheck(
        lambda *m: sicmix.cramer_distance(*m, lower, lower + 0.2), mixture
    )


def test_an_absent_source_changes_nothing_and_no_source_gives_zero():
    nan = float("nan")
    alpha = torch.tensor([[3.0], [3.0], [nan]], requires_grad=True)
    lower = torch.tensor([[0.4, nan], [nan, 0.4], [nan, nan]])
    distance = sicmix.cramer_distance(torch.ones(1), alpha, torch.tensor([2.0]), lower, lower + 0.2)
    distance.sum().backward()
    alone = integrated([1], [3], [2], [0.4], [0.6])
    assert distance.tolist() == pytest.approx([alone, alone, 0], abs=1e-6)
    assert alpha.grad[0] == alpha.grad[1] != 0
    assert alpha.grad[2] == 0


def test_a_large_batch_equals_its_pixels_one_by_one():
    generator = torch.Generator().manual_seed(1)
    weight, alpha, beta = 0.1 + 20 * torch.rand(3, 140_003, 2, generator=generator)
    lower = torch.randint(9, (140_003, 3), generator=generator) / 10
    arguments = (weight.softmax(-1), alpha.requires_grad_(), beta, lower, lower + 0.1)
    distance = sicmix.cramer_distance(*arguments)
    distance.sum().backward()
    for index in (0, 63, 64, 2048, 70_001, 70_002, 140_002):
        value, _, by_alpha, _ = value_and_gradients(*(a[index].tolist() for a in arguments))
        assert distance[index].item() == pytest.approx(value, abs=1e-6)
        assert (alpha.grad * alpha)[index].tolist() == pytest.approx(by_alpha, abs=1e-6)


@pytest.mark.parametrize(("lower", "upper"), [(40.0, 60.0), (0.6, 0.4), (0.4, float("nan"))])
def test_impossible_labels_are_refused(lower, upper):
    one = torch.ones(1)
    with pytest.raises(sicmix.InputError, match=r"[Ll]abel"):
        sicmix.cramer_distance(one, one, one, lower * one, upper * one)
