"""Classifies the errors of model providers.

An `Outage` passes if we wait, `Unavailable` needs the user to fix something, and `GaveUp` is a
failure of this task alone.
"""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from wakeful.domain.round_results import CoderResult, GaveUp, Outage, Unavailable
from wakeful.foundation.text import one_line

Failure = Outage | Unavailable | GaveUp

_REFUSED = "The provider refused the login."
_STATUS = re.compile(r"(?:status(?:[ _]?code)?|error|http|code)\W{1,4}([45]\d\d)\b", re.I)
_NO_CREDIT = re.compile(r"credit balance|insufficient[ _](?:quota|credits?|balance|funds)", re.I)
_LOGGED_OUT = re.compile(
    r"not (?:logged|signed) in|(?:log|sign) ?in again|/login|unauthori[sz]ed|unauthenticated"
    r"|authenticat\w+[ _]?(?:error|failed|required)|auth method|failed to authenticate"
    r"|(?:session|token) (?:has )?(?:expired|(?:been )?revoked)"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|api key (?:is )?(?:not valid|missing)"
    r"|missing environment variable",
    re.I,
)
_DEAD_LOGIN = re.compile(r"could not be refreshed|(?:log|sign) ?in again|/login|revoked", re.I)
_TRANSIENT = re.compile(
    r"(?:rate|usage|session|weekly)[ _-]?limit|hit your limit|quota|too many requests|overloaded"
    r"|resource[ _]exhausted|capacity|high demand|(?:service|temporarily) ?unavailable"
    r"|server[ _]?error|bad gateway|timed? ?out|disconnected|fetch failed|error sending request"
    r"|connection ?(?:error|failed|refused|reset|closed)|(?:unable to|cannot) connect"
    r"|ECONN|ENOTFOUND|EAI_AGAIN",
    re.I,
)
_MODELS_FAULT = re.compile(r"context size|failed to parse (?:tool call|input)", re.I)
"""llama.cpp can give a server's error for a full context or for a malformed tool call."""
_NO_MODEL = re.compile(r"model[ _]?not[ _]?found|unknown model|model .{0,80}does not exist", re.I)
_REJECTED = re.compile(
    r"too long|context[ _](?:window|length)|token (?:limit|maximum)|invalid[ _]?request"
    r"|bad ?request|(?:usage|content)[ _]?(?:policy|filter)|safety|flagged",
    re.I,
)

_UNIT_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|mil|[smhd])[a-z]*"
_DELAY = re.compile(rf"(?:again|retry|resets?)\w* (?:in|after) ((?:{_AMOUNT},? ?)+)", re.I)
_RESET_TIME = re.compile(
    r"(?:again|resets?)(?: at| on)? (?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)[a-z]*,? "
    r"(?:\d{4},? )?(?:at )?)?(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)"
    r"(?: \((?P<zone>[\w/+-]+)\))?",
    re.I,
)


def classify_error(
    text: str,
    login_hint: str,
    *,
    status: int | None = None,
    retry_after: float | None = None,
    from_provider: bool = False,
) -> Failure:
    """Return the round's result for an error message.

    Pass only errors, because a model's prose or a test's output can also mention rate limits.
    `login_hint` is the sentence that tells the user how to log in. Set `from_provider` if the
    message is known to come from a failed call to the model: the task is then blamed only if the
    provider rejected the request.
    """
    text = one_line(text)[:1000]
    if status is None and (match := _STATUS.search(text)):
        status = int(match[1])
    if _MODELS_FAULT.search(text):
        return GaveUp("model", text)
    if status == 402 or _NO_CREDIT.search(text):
        return Unavailable(f"The provider's account is out of credit: {text}")
    refused = Unavailable(f"{_REFUSED} {login_hint} It said: {text}")
    if status == 401 or _LOGGED_OUT.search(text):
        return refused
    if status == 404 or _NO_MODEL.search(text):
        return Unavailable(f"The model was not found. Check model and model_url. It said: {text}")
    if status in (408, 429) or (status or 0) >= 500 or (status != 400 and _TRANSIENT.search(text)):
        wait = seconds_until_reset(text) if retry_after is None else retry_after
        return Outage(f"The provider is out of quota or down: {text}", wait)
    if status == 403:
        return refused
    if from_provider and status is None and not _REJECTED.search(text):
        return Outage(f"The provider failed: {text}")
    return GaveUp("model", text)


def is_refused_login(result: object) -> bool:
    return isinstance(result, Unavailable) and result.reason.startswith(_REFUSED)


def after_failed_renewal(result: CoderResult) -> CoderResult:
    """Return the result of a round whose token has expired, and was not renewed.

    The programs say so if the login is dead. If the renewal merely got no answer, they go on with
    the old token, and report only that it is refused.
    """
    reason = result.reason if isinstance(result, Unavailable) else ""
    if not reason.startswith(_REFUSED) or _DEAD_LOGIN.search(reason):
        return result
    said = reason.partition("It said: ")[2]
    return Outage(f"The login has expired, and the provider did not renew it: {said}")


def seconds_until_reset(text: str, now: datetime | None = None) -> float | None:
    """Parse the time to wait from text such as "try again in 2h 5m" or "resets 3pm (UTC)"."""
    if delay := _DELAY.search(text):
        amounts = re.findall(_AMOUNT, delay[1].lower())
        return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in amounts)
    clock = _RESET_TIME.search(text)
    if clock is None:
        return None
    try:
        now = (now or datetime.now()).astimezone(ZoneInfo(clock["zone"]) if clock["zone"] else None)
        hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "pm" else 0)
        # Providers round the time down, so wait until the end of the stated minute.
        reset = now.replace(hour=hour, minute=int(clock["minute"] or 0), second=59, microsecond=0)
        if clock["month"]:
            month = datetime.strptime(clock["month"], "%b").month
            year = now.year + (month < now.month - 6)
            reset = reset.replace(year=year, month=month, day=int(clock["day"]))
        elif reset < now:
            reset += timedelta(days=1)
    except (ValueError, ZoneInfoNotFoundError):
        return None
    return max(0, reset.timestamp() - now.timestamp())
