import math

import pytest
import torch
from scipy import stats

from sicmix.losses.objectives import decomposition_matching, mixture_loss
from sicmix.losses.targets import IntervalTargets
from sicmix.networks.heads import BetaMixture, BetaMixtureHead

NAN = float("nan")


def targets(lower, upper):
    return IntervalTargets.from_bounds(torch.tensor(lower), torch.tensor(upper))


def gap(predicted, labelled):
    return (math.sqrt(predicted + 1e-6) - math.sqrt(labelled + 1e-6)) ** 2


@pytest.mark.parametrize("second_source", [True, False])
def test_matching_by_hand_counts_between_only_where_there_are_two_sources(second_source):
    other = (0.8, 1.0) if second_source else (NAN, NAN)
    labels = targets([[0.4, NAN], [0.4, other[0]]], [[0.6, NAN], [0.6, other[1]]])
    mixture = BetaMixture(
        *(torch.tensor([row] * 2) for row in ([0.5, 0.5], [2.0, 8.0], [8.0, 2.0]))
    )
    expected = gap(stats.beta(2, 8).var(), 0.04 / 12) + second_source * gap(0.3**2, 0.2**2)
    assert decomposition_matching(mixture, labels).item() == pytest.approx(expected, rel=1e-4)
    plain, weighted = (mixture_loss(mixture, labels, weight).item() for weight in (0, 3))
    assert weighted - plain == pytest.approx(3 * expected, rel=1e-3)


def test_a_batch_without_labels_has_zero_loss_and_finite_gradients():
    head, labels = BetaMixtureHead(4), targets([[NAN]] * 3, [[NAN]] * 3)
    loss = mixture_loss(head(labels.select(torch.ones(3, 4))), labels)
    loss.backward()
    assert loss == 0
    assert not head.linear.weight.grad.any()


def test_two_components_fit_two_separated_intervals_as_one_cannot():
    labels, distances = targets([[0.1, 0.7]], [[0.3, 0.9]]), []
    for components in (1, 2):
        head = BetaMixtureHead(1, components)
        optimizer = torch.optim.Adam(head.parameters(), 0.05)
        for _ in range(400):
            optimizer.zero_grad()
            loss = mixture_loss(head(torch.zeros(1, 1)), labels, 0)
            loss.backward()
            optimizer.step()
        distances.append(loss.item())
    # An independent prototype converged to these.
    assert distances == pytest.approx([8.66e-3, 1.39e-4], rel=0.02)
