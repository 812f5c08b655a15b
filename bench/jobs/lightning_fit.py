"""Lightning, with one loader worker that starts anew in each epoch, and a checkpoint after each."""

import tempfile

import pytorch_lightning as pl
import torch
from clock import ADVISED, tick
from vision import Images, network


class Classifier(pl.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = network()

    def training_step(self, batch: list[torch.Tensor], _: int) -> torch.Tensor:
        tick()
        return torch.nn.functional.cross_entropy(self.model(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


loader = torch.utils.data.DataLoader(Images(64 * 20), batch_size=64, pin_memory=True,
                                     num_workers=8 if ADVISED else 1, persistent_workers=ADVISED)
with tempfile.TemporaryDirectory() as folder:
    trainer = pl.Trainer(max_epochs=3, default_root_dir=folder, logger=False, devices=1,
                         enable_progress_bar=False, enable_model_summary=False)
    trainer.fit(Classifier(), loader)  # the cause
