"""A tracker that the script forces online would wait for a server that it cannot reach."""

from typing import Any


def silence_wandb(wandb: Any) -> None:
    real_init = wandb.init
    wandb.init = lambda *given, **options: real_init(*given, **{**options, "mode": "disabled"})


def silence_mlflow(mlflow: Any) -> None:
    mlflow.set_tracking_uri = lambda uri: None  # It keeps the local store that the audit set.
