"""What the sections of the config are built from."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Amount = Annotated[float, Field(ge=0, le=1440)]
Words = Annotated[str, Field(min_length=1, max_length=300)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}-[A-Z]{2}$")]


class Choice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        spelt = str(value).lower().replace("_", "-").replace(" ", "-")
        return next((choice for choice in cls if choice == spelt), None)


class Keys(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_keys(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        return {key: value for key, value in raw.items() if value is not None or key not in cls.model_fields}
