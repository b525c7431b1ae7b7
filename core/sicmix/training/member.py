"""Train one member of an ensemble."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from sicmix.errors import InputError
from sicmix.losses.objectives import method_loss
from sicmix.methods import METHODS
from sicmix.models.network import Member
from sicmix.reporting import Reporter
from sicmix.settings import TrainSettings
from sicmix.training.checkpoints import Checkpoint
from sicmix.training.crops import Batch, CropBatches
from sicmix.training.splits import Splits


class Diverged(InputError):
    """The loss is no longer a number."""


def member_seed(seed: int, index: int) -> int:
    """Mixed, so that ensembles with neighbouring seeds share no member."""
    return int(np.random.SeedSequence([seed, index]).generate_state(1)[0])


class MemberTrainer:
    def __init__(
        self, index: int, channels: int, settings: TrainSettings, device: torch.device
    ) -> None:
        self.index, self.settings, self.device = index, settings, device
        self.seed = member_seed(settings.seed, index)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            self.member = Member(
                channels, settings.stage_widths, settings.method, settings.components
            ).place(device)
        self.optimizer = torch.optim.AdamW(
            self.member.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            foreach=True,
        )

    def run(self, splits: Splits, file: Path, reporter: Reporter) -> Checkpoint:
        """Train the epochs that the checkpoint in `file` lacks, saving it after each."""
        checkpoint = Checkpoint.load(file)
        if checkpoint.history:
            self._restore(checkpoint)
        for epoch in range(len(checkpoint.history), self.settings.epochs):
            loss = self._train_epoch(splits, epoch, reporter)
            error = self.validation_error(splits) if splits.validation else None
            if not math.isfinite(loss + (error or 0)):
                raise Diverged(
                    f"Training diverged in epoch {epoch + 1} of member {self.index + 1}; earlier "
                    f"checkpoints stay in {file.parent}. Try a lower --learning-rate."
                )
            checkpoint.weights, checkpoint.optimizer = self.member.weights(), self._moments()
            if error is None or all(error < row["val_mae"] for row in checkpoint.history):
                checkpoint.best, checkpoint.best_epoch = checkpoint.weights, epoch + 1
            checkpoint.history.append({"epoch": epoch + 1, "loss": loss, "val_mae": error})
            checkpoint.save(file)
            reporter.metrics({"member": self.index + 1, **checkpoint.history[-1]})
        return checkpoint

    def step(self, batch: Batch, number: int) -> torch.Tensor:
        """One update. The loss stays on the device, so that the host need not wait for it."""
        settings = self.settings
        annealing = (1 + math.cos(math.pi * number / (settings.epochs * settings.iterations))) / 2
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * annealing
        output = self.member.head(batch.targets.select(self.member(batch.images)))
        loss = method_loss(
            METHODS[settings.method], output, batch.targets, settings.matching_weight
        )
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _train_epoch(self, splits: Splits, epoch: int, reporter: Reporter) -> float:
        settings = self.settings
        numbers = range(epoch * settings.iterations, (epoch + 1) * settings.iterations)
        steps = settings.epochs * settings.iterations
        stage = f"Member {self.index + 1}/{settings.members}, epoch {epoch + 1}/{settings.epochs}"
        total = torch.zeros((), device=self.device)
        self.member.train()
        for number, batch in enumerate(self._batches(splits, True, numbers), numbers.start):
            total += self.step(batch, number)
            reporter.progress((self.index + (number + 1) / steps) / settings.members, stage)
        return total.item() / settings.iterations

    @torch.no_grad()
    def validation_error(self, splits: Splits) -> float:
        """MAE against the consensus, as a fraction, on the same crops every time."""
        total, count = torch.zeros((), device=self.device), 0
        self.member.eval()
        numbers = range(math.ceil(self.settings.validation_crops / self.settings.batch))
        for images, targets in self._batches(splits, False, numbers):
            mean = self.member.head(targets.select(self.member(images))).mean()
            total += (mean - targets.consensus[targets.rows]).abs().sum()
            count += len(mean)
        if not count:
            raise InputError(
                f"No validation crop of {splits.validation[0].path} has a label where every "
                "channel is present. Give other --val scenes, or train with --channels sar."
            )
        return total.item() / count

    def _batches(self, splits: Splits, training: bool, numbers: range) -> Iterator[Batch]:
        settings = self.settings
        scenes, seed = (splits.training, self.seed) if training else (splits.validation, 0)
        loaders = settings.loaders
        if loaders is None:
            loaders = 0 if self.device.type == "cpu" else min(4, (os.cpu_count() or 1) - 1)
        with closing(
            CropBatches(scenes, splits.inputs, settings.crop, settings.batch, seed)
        ) as data:
            for images, targets in DataLoader(
                data,
                batch_size=None,
                sampler=numbers,
                num_workers=loaders,
                pin_memory=self.device.type == "cuda",
                generator=torch.Generator(),  # or it would draw from the caller's
            ):
                yield Batch(images.to(self.device, non_blocking=True), targets.to(self.device))

    def _moments(self) -> dict[str, torch.Tensor]:
        state = self.optimizer.state_dict()["state"]
        return {f"{i}/{name}": value for i, parts in state.items() for name, value in parts.items()}

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.member.load_state_dict(checkpoint.weights)
        parameters, state = list(self.member.parameters()), self.optimizer.state_dict()
        for key, value in checkpoint.optimizer.items():
            index, name = key.split("/")
            if name != "step":  # in the parameter's own layout, as a fresh optimizer has it
                value = torch.empty_like(parameters[int(index)]).copy_(value)
            state["state"].setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict(state)
