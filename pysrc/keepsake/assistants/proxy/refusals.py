"""The proxy's own errors, in the shape of the API that was called."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from keepsake import errors
from keepsake.assistants.service.access import status_of

_ANTHROPIC_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
}
_OPENAI_CODES = {401: "invalid_api_key", 423: "vault_locked"}


def refusal(request: Request, error: errors.KeepsakeError | HTTPException) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, errors.PausedError):
        status, message = 403, str(error)
    else:
        status, message = status_of(error)[0], str(error)
    kind = "api_error" if status >= 500 else "invalid_request_error"
    if "anthropic-version" in request.headers or "/v1/messages" in request.url.path:
        details = {"type": _ANTHROPIC_TYPES.get(status, kind), "message": message}
        return JSONResponse({"type": "error", "error": details}, status)
    code = _OPENAI_CODES.get(status)
    return JSONResponse(
        {"error": {"message": message, "type": kind, "param": None, "code": code}}, status
    )
