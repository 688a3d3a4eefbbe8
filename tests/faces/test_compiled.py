import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from deepface.models.facial_recognition.pytorch.GhostFaceNet import same_padding
from torch.nn import functional

from evenface.faces.compiled import plan as planning
from evenface.faces.compiled.maps import Maps, in_halves
from evenface.faces.compiled.plan import ProgramBuilder

GUARD = 4096
SIGNALLING_NAN = 0x7FA00000  # any arithmetic changes its bits


@pytest.fixture(autouse=True)
def guarded_memory(monkeypatch):
    """Memory starts as NaN, which spoils a result that reads it, and none outside may change."""
    given = []

    def poisoned(size):
        given.append(np.full(size + 2 * GUARD, SIGNALLING_NAN, np.uint32))
        return given[-1][GUARD:-GUARD].view(np.float32)

    monkeypatch.setattr(planning, "_aligned", poisoned)
    torch.manual_seed(0)
    yield
    for memory in given:
        assert (np.r_[memory[:GUARD], memory[-GUARD:]] == SIGNALLING_NAN).all()


def through(program, source, result, x):
    """Run a program on (images, channels, height, width), and return the like."""
    planes = source.in_planes(x.transpose(0, 1).flatten(1))[..., : source.lanes]
    y = torch.tensor(program(planes.numpy())).transpose(1, 2).flatten(0, 1)[result.places]
    return y.unflatten(1, result.shape).transpose(0, 1)


def random_input(maps):
    return torch.randn(maps.shape[0], maps.places.size, *maps.shape[1:])


@pytest.mark.parametrize("seed", range(60))
def test_two_convolutions_of_any_size_equal_torch_s(seed):
    random = np.random.default_rng(seed)

    def any_places():
        return (np.arange, in_halves)[random.integers(2)](2 * int(random.integers(1, 22)))

    shape = tuple(random.integers(1, (4, 13, 13)).tolist())
    maps = Maps(shape, any_places()) if seed % 4 else Maps(shape, np.arange(3), lanes=3)
    plan, x = ProgramBuilder(maps), random_input(maps)
    expected = x.double()
    for _ in range(2):
        side, stride = int(random.choice([1, 3, 5])), int(random.integers(1, 3))
        groups = maps.places.size if maps.lanes == 16 and random.random() < 0.5 else 1
        out = Maps(maps.strided(stride), maps.places if groups > 1 else any_places())
        kernel = torch.randn(out.places.size, maps.places.size // groups, side, side)
        kernel /= math.sqrt(kernel[0].numel())
        bias, slopes = torch.randn(2, len(kernel))
        padded = same_padding(expected, side, stride)
        expected = functional.conv2d(padded, kernel.double(), bias.double(), stride, groups=groups)
        if with_prelu := random.random() < 0.5:
            expected = functional.prelu(expected, slopes.double())
        maps = plan.convolve(maps, out, kernel, bias, slopes if with_prelu else None, stride)
    found = through(plan.program(maps), plan.source, maps, x)
    torch.testing.assert_close(found, expected.float(), atol=3e-5, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 4), (7, 2, 3)])
def test_an_input_is_kept_for_a_skip_past_halves_and_a_gate(shape):
    source = Maps(shape, in_halves(36))
    plan, x = ProgramBuilder(source), random_input(source)
    first, second = torch.randn(18, 36, 1, 1), torch.randn(18, 1, 3, 3)
    both, zeros = Maps(shape, source.places), torch.zeros(18)
    halves = both.halves()
    plan.convolve(plan.convolve(source, halves[0], first, zeros), halves[1], second, zeros)
    result = plan.add(plan.gate(both, plan.mean(both)), source)
    y = functional.conv2d(x, first)
    y = torch.cat([y, functional.conv2d(y, second, padding=1, groups=18)], 1)
    expected = y * y.mean((2, 3), keepdim=True).clamp(0, 1) + x
    found = through(plan.program(result), source, result, x)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_threads_share_a_program_and_an_image_s_neighbours_change_no_bit():
    source = Maps((5, 21, 19), np.arange(40))
    plan, x = ProgramBuilder(source), random_input(source)
    result = Maps(source.shape, np.arange(48))
    program = plan.program(plan.convolve(source, result, torch.randn(48, 40, 3, 3), torch.ones(48)))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: through(program, source, result, x.roll(n, 0)), range(20)))
    assert all(torch.equal(y, found[0].roll(n, 0)) for n, y in enumerate(found))


X = Maps((2, 4, 4), np.arange(20))
NARROW = Maps(X.shape, np.arange(3), lanes=3)


@pytest.mark.parametrize(
    ("x", "out", "kernel"),
    [
        (X, Maps((2, 2, 2), X.places), (20, 20, 1, 1)),
        (X, Maps(X.shape, X.places), (21, 20, 1, 1)),
        (X, Maps(X.shape, X.places), (20, 19, 1, 1)),
        (X, Maps(X.shape, in_halves(20)), (20, 1, 3, 3)),
        (NARROW, Maps(X.shape, NARROW.places), (3, 1, 3, 3)),
        (X, NARROW, (3, 20, 1, 1)),
    ],
)
def test_a_convolution_that_does_not_fit_its_maps_is_refused(x, out, kernel):
    with pytest.raises(ValueError, match="do not fit"):
        ProgramBuilder(x).convolve(x, out, torch.ones(kernel), torch.ones(kernel[0]))


@pytest.mark.parametrize("step", [ProgramBuilder.add, ProgramBuilder.gate])
@pytest.mark.parametrize("other", [Maps((3, 1, 1), X.places), Maps((2, 1, 1), np.arange(4))])
def test_maps_that_differ_are_not_combined(step, other):
    x = Maps((2, 1, 1), X.places)
    with pytest.raises(ValueError, match="do not fit"):
        step(ProgramBuilder(x), x, other)
