from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Base of the vocabulary. Validators are built on first use, which keeps start-up short."""

    model_config = ConfigDict(defer_build=True)
