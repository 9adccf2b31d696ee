"""Django's users, transactions, exceptions and CSRF check, as the pipeline sees them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.contrib import messages
from django.core import exceptions
from django.db import connections, transaction
from django.db.models import Manager, Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.http.multipartparser import MultiPartParserError
from django.middleware.csrf import CsrfViewMiddleware, get_token
from django.utils.functional import Promise
from django.utils.module_loading import import_string

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Context
from pywebmcp._core.drivers import run_sync
from pywebmcp._core.encoding import plain_value
from pywebmcp._core.errors import Refusal, ToolError
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function, Step
from pywebmcp._core.tool import Tool
from pywebmcp._core.uploads import Upload
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.responses import failure_for_fields, value_of_response

plain_value.register(Promise, str)
plain_value.register(QuerySet, list)


@plain_value.register(Model)
@plain_value.register(Manager)
def _refuse_model(value: Any) -> Any:
    raise TypeError(
        f"A model ({type(value).__name__}) is never sent whole. Choose its fields, with values() or a dict."
    )


def on_event_loop() -> bool:
    # A loop with no task is one that something like Playwright has left running in a test's thread.
    loop = asyncio._get_running_loop()
    return loop is not None and asyncio.current_task(loop) is not None


def wait(awaitable: Awaitable[Any]) -> Any:
    """Wait from sync code. Database calls inside come back to this thread, and so stay in its transaction."""

    async def awaited() -> Any:
        return await awaitable

    return async_to_sync(awaited)()


def in_request_thread(function: Callable[..., Any], *args: Any) -> Awaitable[Any]:
    return sync_to_async(function)(*args)


def has_middleware(base: type) -> bool:
    classes = map(import_string, settings.MIDDLEWARE)
    return any(isinstance(each, type) and issubclass(each, base) for each in classes)


class UserCaller(Caller):
    """Its roles are the user's groups, which cost a query and so are read on first use."""

    __slots__ = ()

    def __init__(self, user: Any) -> None:
        super().__init__(user.pk, user=user)
        del self.roles

    def __getattr__(self, name: str) -> Any:
        if name != "roles":
            raise AttributeError(name)
        groups = getattr(self.user, "groups", None)
        self.roles = frozenset(() if groups is None else groups.values_list("name", flat=True))
        return self.roles


class DjangoFramework(WebFramework):
    def __init__(self, identify: Callable[..., Any] | None) -> None:
        super().__init__(Function(identify or self._request_user))
        self._atomic = [alias for alias, each in connections.settings.items() if each["ATOMIC_REQUESTS"]]
        self._csrf = CsrfViewMiddleware(lambda request: HttpResponse())
        if has_middleware(CsrfViewMiddleware):
            self.check_csrf = self._check_csrf

    def _request_user(self, request: HttpRequest) -> Caller | None:
        user = getattr(request, "user", None)  # A system check says so if there is none and a tool needs one.
        return UserCaller(user) if user is not None and user.is_authenticated else None

    def failure(self, error: Exception) -> ToolError | None:
        if isinstance(error, Http404):
            return ToolError(_message(error) or "Not found.")
        if isinstance(error, exceptions.PermissionDenied):
            return Refusal("denied", _message(error) or "This person is not allowed to do that.")
        if isinstance(error, exceptions.ValidationError):
            by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            return failure_for_fields({name.replace("__all__", ""): each for name, each in by_field.items()})
        if isinstance(error, exceptions.RequestDataTooBig | exceptions.TooManyFieldsSent | exceptions.TooManyFilesSent):
            return Refusal("too_large", "The form is larger than this site accepts.")
        if isinstance(error, MultiPartParserError):
            return Refusal("invalid_arguments", "The form could not be read: it is not valid multipart data.")
        return None

    def value(self, returned: Any) -> Any:
        if not isinstance(returned, (QuerySet, Promise, HttpResponseBase)):
            return returned
        if isinstance(returned, QuerySet):
            return list(returned)
        if isinstance(returned, Promise):
            return str(returned)
        if not isinstance(returned, HttpResponse):
            raise TypeError("A streaming response cannot be a tool's result. Return its data, or a link.")
        content = returned.render().content if hasattr(returned, "render") else returned.content
        return value_of_response(returned.status_code, returned.get("content-type", ""), content)

    def run_option(self, step: Step, request: Any) -> Flow[Any]:
        return self._run_async(step, lambda value: value) if step[0].is_async else super().run_option(step, request)

    def run_tool(self, tool: Tool, step: Step, request: Any) -> Flow[Any]:
        # A transaction would keep a read from being interrupted, and it has nothing to roll back.
        if self._atomic and not (tool.read_only and tool.function.is_async):
            return (yield Function(self._in_transaction), (step,), NO_KEYWORDS)
        return (yield from self._run_async(step, self.checked)) if step[0].is_async else self.checked((yield step))

    def _run_async(self, step: Step, finish: Callable[[Any], Any]) -> Flow[Any]:
        """The database may be touched only from sync code, so what is lazy is read before and after."""
        _, args, kwargs = step
        callers = (each.caller if isinstance(each, Context) else each for each in (*args, *kwargs.values()))
        if lazy := [each for each in callers if isinstance(each, UserCaller)]:
            yield _READ_ROLES, (lazy[0],), NO_KEYWORDS
        value = yield step
        return (yield Function(finish), (value,), NO_KEYWORDS)

    def _in_transaction(self, step: Step) -> Any:
        """The view itself opts out of ATOMIC_REQUESTS: it always answers, so it would commit a tool that failed."""
        with contextlib.ExitStack() as transactions:
            for alias in self._atomic:
                transactions.enter_context(transaction.atomic(using=alias))
            value = self.checked(run_sync(self.run_option(step, None), wait))
            if any(transaction.get_rollback(alias) for alias in self._atomic):
                raise ToolError("The change was rolled back, so nothing was saved.")
            return value

    def _check_csrf(self, request: HttpRequest, token: str) -> str | None:
        if not token:
            return get_token(request)  # Asking first keeps Django from logging a refusal for every page's first write.
        request.META[settings.CSRF_HEADER_NAME] = token
        refused = self._csrf.process_view(request, self._csrf, (), {})  # type: ignore[arg-type]
        return None if refused is None else get_token(request)

    def read_form(self, request: HttpRequest) -> Flow[Iterable[tuple[str, str | Upload]]]:
        return (yield Function(_form_fields), (request,), NO_KEYWORDS)  # type: ignore[no-any-return]

    def flash(self, request: HttpRequest, text: str) -> None:
        messages.success(request, text, fail_silently=True)


def _message(error: Exception) -> str:
    return str(error.args[0]) if error.args and isinstance(error.args[0], str | Promise) else ""


def _form_fields(request: HttpRequest) -> list[tuple[str, str | Upload]]:
    texts = [(name, text) for name, each in request.POST.lists() for text in each]
    files = [(name, file) for name, each in request.FILES.lists() for file in each]
    return [*texts, *((name, Upload(file.name or "", file.content_type, file)) for name, file in files)]


_READ_ROLES = Function(lambda caller: caller.roles)
