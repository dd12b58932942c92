"""A route's settings, made ready for use."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace

from kaoiro.config import Route, Settings
from kaoiro.conversation import Action, Policy, Profile, State
from kaoiro.conversation.translations import Translatable, in_language
from kaoiro.errors import UsageError
from kaoiro.pipeline.fingerprints import Hasher
from kaoiro.pipeline.record import Record
from kaoiro.protocols import adapters_for
from kaoiro.stores.encryption import RecordCipher

logger = logging.getLogger(__name__)

# A route is blind after this many unread requests, if no turn was read for this long.
_BLIND_REQUESTS = 20
_BLIND_SECONDS = 300
_MOST_KINDS = 1000


class LiveRoute:
    def __init__(self, route: Route, settings: Settings, profile: Profile, secret: str) -> None:
        self.settings, self.agent, self.upstreams = route, route.agent, settings.upstreams
        self.appends_hints = settings.act and route.hint_position == "append"
        self.adapters = adapters_for(route)
        self.policy = Policy(profile, route.rules, route.holdout, settings.paper, settings.language)
        self.policy_without_rules = replace(self.policy, rules=())
        self._secret, self._hasher = secret, Hasher(secret, route.agent, "")
        self.text_policy, self.limits = settings.text, settings.limits
        self.cipher = RecordCipher(secret)
        self._unread, self._last_read = 0, -float("inf")
        self.blind = False
        self.internal_kinds: set[int | None] = set()
        """Kinds of model call that looked like the chat, until another call answered the turn."""
        if "rules" in route.model_fields_set and route.protocol != "auto":
            self._check_abilities()

    def worded(self, text: Translatable, record: Record | None) -> str:
        """One of the route's texts, in the conversation's language."""
        return in_language(text, self.policy.language_for(record.now.state if record else State()))

    def tenant(self, headers: Mapping[str, str]) -> str:
        return headers.get(self.settings.tenant_header, "") if self.settings.tenant_header else ""

    def hasher(self, tenant: str) -> Hasher:
        return Hasher(self._secret, self.agent, tenant) if tenant else self._hasher

    def note_internal(self, kind: int | None) -> None:
        if len(self.internal_kinds) < _MOST_KINDS:
            self.internal_kinds.add(kind)

    def saw_turn(self) -> None:
        self._unread, self._last_read, self.blind = 0, time.monotonic(), False

    def saw_no_turn(self) -> None:
        """Count a request or frame that might have been chat, and say so once if none ever is."""
        self._unread += 1
        if self.blind or self._unread < _BLIND_REQUESTS:
            return
        if time.monotonic() - self._last_read > _BLIND_SECONDS:
            self.blind = True
            logger.warning(
                "agent %s: traffic is relayed but no turn is read. If the chat is at an unusual "
                "path, set protocol and chat_path; if it has a format of its own, set text_field, "
                "reply_field and conversation_field (docs/getting-started/protocols.md). If its "
                "calls are counted as internal, see docs/getting-started/apps.md",
                self.agent,
            )

    def _check_abilities(self) -> None:
        able = {Action.NOTIFY}.union(*(adapter.abilities for adapter in self.adapters))
        for rule in self.settings.rules:
            if unable := rule.actions_used() - able:
                raise UsageError(
                    f"rule {rule.name!r}: protocol {self.settings.protocol!r} of agent "
                    f"{self.agent!r} cannot carry the action {min(unable).value!r}"
                )
