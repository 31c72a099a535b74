"""Pins a torch script's outputs to known values, and tells the gradients that come back to them.

The gradient at a pinned value is a multiple of (value - target), so it shows the script's target.
"""

# ruff: noqa: B905 - Python 3.9 has no zip(strict=)
from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from .events import tell
from .observations import Decoder
from .tape import FAVOURED, VALUES

_GAP = 2e-7  # Enough to decide an argmax, and too little to show in a target.
_BATCH = 8  # The fewest rows in which a pattern counts.
_SHIFTS, _SHIFT_PERIOD = 24, 3
_ROWS_IN_A_LINE = 150


class _Reader:
    def __init__(self) -> None:
        self.decoder: Decoder | None = None
        self.owner: Any = None  # The outermost running module that was given observations.
        self.states: Any = None
        self.certain = self.from_actor = self.has_log_probs = False
        self.policies: set[int] = set()
        self.batches, self.usual_pull = itertools.count(1), 0.0
        self.arrived: dict[tuple[Any, str], list[tuple[Any, Any, bool]]] = defaultdict(list)
        self.weights: dict[Any, Any] = {}  # Of the output layers used since the last update.
        self.distorted = False
        self.left: dict[int, tuple[Any, Any]] = {}

    def enter(self, module: Any, inputs: tuple[Any, ...]) -> None:
        if self.owner is not None or not (
            inputs and isinstance(inputs[0], (torch.Tensor, np.ndarray))
        ):
            return
        # There may be no environment yet, and a tensor may have no storage.
        with suppress(Exception):
            self.decoder = self.decoder or Decoder()
            rows = self.decoder.rows(torch.as_tensor(inputs[0]))
            # Not a loss or an activation. TorchRL swaps a layer's parameters for plain tensors.
            if rows is not None and (
                module._modules or module._parameters or hasattr(module, "weight")
            ):
                self.states = None
                self.states, self.certain = self.decoder.states(rows.float().cpu().numpy())
                self.from_actor = any(getattr(part, "requires_grad", False) for part in inputs)
                self.owner = module

    def leave(self, module: Any, inputs: Any, output: Any) -> Any:
        if module is self.owner:
            self.owner = None
        width, states = vars(module).get("out_features"), self.states
        if self.decoder is None or states is None or width not in (1, self.decoder.choices):
            return None
        if module._modules or output.numel() != len(states) * width:
            return None
        favoured = FAVOURED[states, None] == np.arange(width) % 2
        values = VALUES[states, None] + _GAP * favoured
        shift = self._shift(output) if id(module) in self.policies else 0
        values[:, ::2] += 2 * shift
        pinned = _pinned(output, output.new_tensor(values).reshape(output.shape))
        if pinned.requires_grad or (len(states) >= _BATCH and module not in self.weights):
            self.weights[module] = next(module.parameters(), getattr(module, "weight", None))
        if pinned.requires_grad:
            known = module, states, shift, self.certain, self.from_actor
            pinned.register_hook(functools.partial(self._at_output, *known))
        return pinned

    def log_prob(self, real: Any, distribution: Any, action: Any) -> Any:
        found, states = real(distribution, action), self.states
        discrete = isinstance(distribution, torch.distributions.Categorical)
        if not discrete:  # So that an entropy term in a target is constant.
            found = _pinned(found, torch.zeros_like(found))
        chosen = found.requires_grad and not action.requires_grad
        if chosen and states is not None and found.numel() % len(states) == 0:
            shift = self._shift(found)
            # The script will add up the dimensions, and a huge ratio may meet a second clip.
            found = found + shift / 2 * (len(states) / found.numel() if shift > 0 else 1)
            found.register_hook(functools.partial(self._at_log_prob, states, shift))
        return found

    def _shift(self, output: Any) -> int:
        """Now and then, 1 or -1: the way to move the policy, to see on which side it is clipped."""
        if not output.requires_grad or len(self.states) < _BATCH:
            return 0
        count, rest = divmod(next(self.batches), _SHIFT_PERIOD)
        return 0 if rest or count > _SHIFTS else (-1) ** count

    def _at_output(
        self, module: Any, states: Any, shift: int, certain: bool, from_actor: bool, grad: Any
    ) -> None:
        pulls = -grad.detach().double().cpu().numpy().reshape(len(states), -1)
        errors = pulls.sum(1)
        if pulls.shape[1] > 1 and np.abs(errors).max() <= 1e-3 * np.abs(pulls).max():
            # Only differences matter to a softmax, and to a dueling head's advantages.
            self.distorted |= bool(shift)
            if not self.has_log_probs and pulls.any():
                self.policies.add(id(module))
                self._at_policy("logits", states, shift, pulls[:, ::2].sum(1))
        elif len(states) < _BATCH or len(np.unique(errors.astype(np.float32))) > 2:
            self.arrived[module, "errors"].append((states, errors, certain))
        elif from_actor and errors.any():  # An actor's loss, on its way through the critic.
            tell(None, "ascends" if errors.sum() > 0 else "descends")

    def _at_log_prob(self, states: Any, shift: int, grad: Any) -> None:
        self.has_log_probs = True
        self.policies.clear()
        pulls = -grad.detach().double().cpu().numpy().reshape(len(states), -1)
        self._at_policy("log-probs", states, shift, pulls[:, 0])

    def _at_policy(self, kind: str, states: Any, shift: int, pulls: Any) -> None:
        if not shift:
            if kind == "log-probs" and len(pulls) >= _BATCH and not np.ptp(pulls):
                tell(None, "alike")
            else:
                self.arrived[None, kind].append((states, pulls, True))
                self.usual_pull = np.abs(pulls).mean()
            return
        # Clipped rows are all pulled alike: not at all, or by an entropy bonus.
        values, counts = np.unique(pulls.astype(np.float32), return_counts=True)
        common = values[counts.argmax()]
        clipped = counts.max() > max(len(pulls) / 5, 2) and abs(common) <= self.usual_pull / 4
        back = shift * (pulls - clipped * common) < -1e-4 * np.abs(pulls).max()
        tell(None, "clip", f"{len(pulls)} {clipped * counts.max()} {back.sum()}")

    def backward(self, real: Any, *arguments: Any, **options: Any) -> None:
        self.left = {
            key: (weight, grad)
            for key, (weight, grad) in self.left.items()
            if weight.grad is grad and grad.any()
        }
        self.arrived, self.distorted = defaultdict(list), False
        real(*arguments, **options)
        tell(None, "backward")
        for (module, kind), calls in self.arrived.items() if not self.distorted else ():
            sizes = [np.count_nonzero(errors) for _, errors, _ in calls]
            for call, (states, errors, certain) in enumerate(calls):
                # One call for each step makes one batch. A few large calls make one each.
                head = f"{call} {sum(sizes) if len(calls) > 3 else sizes[call]} {int(certain)}"
                rows = [
                    f"{at} {value:.9g}" for at, value in zip(states, errors) if value and at >= 0
                ]
                for first in range(0, len(rows), _ROWS_IN_A_LINE):
                    tell(module, kind, " ".join([head, *rows[first : first + _ROWS_IN_A_LINE]]))
        for module, weight in self.weights.items():
            tell(module, "width", module.out_features)
            tell(module, "weights", weight.detach().double().norm().item())
        self.weights = {}

    def stepped(self, optimiser: Any, *_: Any) -> None:
        """Says whether the gradient that this step used still held the one of the step before."""
        weights = [weight for group in optimiser.param_groups for weight in group["params"]]
        weight = next((weight for weight in weights[::-1] if weight.grad is not None), None)
        before = self.left.pop(id(optimiser), None)
        carried = before is not None and before[0].grad is before[1]
        tell(optimiser, "carried" if carried else "cleared")
        if weight is not None:
            self.left[id(optimiser)] = weight, weight.grad


def _pinned(output: Any, values: Any) -> Any:
    """These values, with the output's gradient. Its errors never shrink, so it may well diverge."""
    pinned = output.clone()
    pinned.detach().copy_(values)
    return pinned


def patch_torch(_: Any) -> None:
    if torch.__version__.startswith("1."):  # It has no hook on optimisers.
        return
    from torch.optim.optimizer import register_optimizer_step_post_hook

    reader, distributions = _Reader(), torch.distributions
    torch.nn.modules.module.register_module_forward_pre_hook(reader.enter)
    torch.nn.modules.module.register_module_forward_hook(reader.leave)
    register_optimizer_step_post_hook(reader.stepped)
    torch.autograd.backward = functools.partial(reader.backward, torch.autograd.backward)

    def through_reader(real: Any) -> Any:
        return lambda distribution, value: reader.log_prob(real, distribution, value)

    for name in ("Categorical", "Normal", "MultivariateNormal", "Beta"):
        family = getattr(distributions, name)
        family.log_prob = through_reader(family.log_prob)
    real_rsample = distributions.Normal.rsample

    def rsample(*arguments: Any, **options: Any) -> Any:
        sample = real_rsample(*arguments, **options)  # Near 0, a tanh's correction is constant too.
        return _pinned(sample, 1e-4 * torch.randn_like(sample))

    distributions.Normal.rsample = rsample  # type: ignore[method-assign]
    tell(None, "torch")
