"""How the admin port's routes read a request and answer in JSON."""

from typing import TypeVar

import msgspec
from aiohttp import web
from pydantic import BaseModel, ValidationError

from kaoiro import lenient_json
from kaoiro.errors import UsageError

_Model = TypeVar("_Model", bound=BaseModel)


def answer(document: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(document)
    return web.Response(body=body, status=status, content_type="application/json")


async def body_of(request: web.Request, model: type[_Model]) -> _Model:
    """No body at all stands for an empty object."""
    try:
        document = lenient_json.decode(await request.read() or b"{}", lenient_json.ANY)
    except (ValueError, RecursionError):
        raise UsageError("the body is not JSON") from None
    return validated(document, model)


def validated(document: object, model: type[_Model]) -> _Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}") from None
