"""The proxy's own errors, in the shape of the API that was called."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from keepsake import errors

# Clients try 408, 409, 429 and 5xx again by themselves, which would only delay the other messages.
_STATUSES: dict[type, int] = {
    errors.KeepsakeError: 500,
    errors.InvalidInputError: 400,
    errors.TokenError: 401,
    errors.PausedError: 403,
    errors.PrivacyError: 403,
    errors.NotFoundError: 404,
    errors.LockedError: 423,
    errors.ServiceError: 502,
}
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
    else:
        status = next(_STATUSES[each] for each in type(error).__mro__ if each in _STATUSES)
        message = str(error)
    kind = "api_error" if status >= 500 else "invalid_request_error"
    if "anthropic-version" in request.headers or "/v1/messages" in request.url.path:
        details = {"type": _ANTHROPIC_TYPES.get(status, kind), "message": message}
        return JSONResponse({"type": "error", "error": details}, status)
    code = _OPENAI_CODES.get(status)
    return JSONResponse(
        {"error": {"message": message, "type": kind, "param": None, "code": code}}, status
    )
