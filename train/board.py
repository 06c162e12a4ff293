"""What TensorBoard shows of a stage: `tensorboard --logdir WORKDIR`."""

from pathlib import Path

import jax
import numpy as np
from tensorboardX import SummaryWriter

from train.validation import Validation


class Board:
    def __init__(self, workdir: Path, stage: str, done: int) -> None:
        # A killed run may have logged steps past its checkpoint, which are now taken again.
        self._writer = SummaryWriter(
            str(workdir / "tensorboard" / stage),
            purge_step=done + 1,
            flush_secs=10,
            write_to_disk=jax.process_index() == 0,
        )

    def loss(self, step: int, loss: float) -> None:
        self._writer.add_scalar("loss", loss, step)

    def validation(self, step: int, result: Validation) -> None:
        self._writer.add_scalar("validation_psnr", result.psnr, step)
        self._writer.add_image(
            "input_result_target", np.vstack(result.samples), step, dataformats="HWC"
        )

    def close(self) -> None:
        self._writer.close()
