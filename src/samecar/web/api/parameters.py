"""Reading a request's parameters so that none is ever ignored."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from samecar.web.inputs import Input

Model = TypeVar("Model", bound=Input)


async def _refuse_any(_: Annotated[Input, Query()]) -> None:
    pass


NO_PARAMETERS = [Depends(_refuse_any)]


def query_or_form(model: type[Model]) -> Callable[..., Awaitable[Model]]:
    """Make a dependency that takes a model's fields from the address, or from beside the images."""

    async def read(request: Request, query: Annotated[model, Query()]) -> Model:  # type: ignore[valid-type]
        form = await request.form()
        fields: dict[str, Any] = dict(query)
        for name in form.keys() - {"images"}:
            is_list = isinstance(fields.get(name), list)
            fields[name] = fields[name] + form.getlist(name) if is_list else form[name]
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    return read
