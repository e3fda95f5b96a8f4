"""The real `ProblemBlock`, in a runtime that publishes grades and logs events as the platform does."""

from types import SimpleNamespace
from unittest import mock

from django.db import transaction
from django.utils import translation
from opaque_keys.edx.keys import UsageKey
from webob.multidict import MultiDict
from xblock.fields import ScopeIds
from xblock.runtime import DictKeyValueStore, KvsFieldData
from xblock.scorable import Score
from xblock.test.tools import TestRuntime
from xblocks_contrib.problem import ProblemBlock

from tests.support.openedx import platform

COURSE = "course-v1:Org+Alg+2026"

QUESTION = """<multiplechoiceresponse><choicegroup>
<choice correct="{0}" name="a">A</choice><choice correct="{1}" name="b">B</choice>
</choicegroup></multiplechoiceresponse>"""
A_IS_RIGHT, B_IS_RIGHT = QUESTION.format("true", "false"), QUESTION.format("false", "true")
EXTERNAL = """<coderesponse queuename="q"><textbox/>
<codeparam><grader_payload>{}</grader_payload></codeparam></coderesponse>"""


class Runtime(TestRuntime):
    resources_fs = None

    def __init__(self, user, store):
        me = SimpleNamespace(opt_attrs={"edx-platform.deprecated_anonymous_user_id": "anonymous"})
        xqueue = mock.Mock(waittime=0, **{"interface.send_to_queue.return_value": (0, "queued")})
        xqueue.construct_callback.return_value = "/xqueue/"
        services = {
            "field-data": KvsFieldData(store),
            "user": SimpleNamespace(get_current_user=lambda: me),
            "i18n": translation,
            "cache": mock.Mock(),
            "sandbox": SimpleNamespace(can_execute_unsafe_code=bool, get_python_lib_zip=lambda: None),
            "xqueue": xqueue,
            "replace_urls": SimpleNamespace(replace_urls=str),
        }
        super().__init__(services=services)
        self.user = user

    def handler_url(self, *args, **kwargs):
        return "/handler"

    def publish(self, block, event_type, event):
        if event_type == "grade":
            platform.publish_grade(block, self.user, event)
        else:
            platform.track(event_type, event, self.user, block.location, block.display_name)


class Problem:
    """One learner's. Each step is a request of its own, with a block that is loaded from the stored state."""

    def __init__(self, user, name, content=A_IS_RIGHT, **settings):
        self.user, self.content, self.settings = user, content, settings
        self.location = UsageKey.from_string(f"block-v1:Org+Alg+2026+type@problem+block@{name}")
        self.store = DictKeyValueStore()

    def _request(self, work, cause=None, *, by=None):
        ids = ScopeIds(self.user.pk, "problem", self.location, self.location)
        block = ProblemBlock(Runtime(self.user, self.store), scope_ids=ids)
        settings = {"display_name": "Which letter?", "data": f"<problem>{self.content}</problem>"}
        platform_fields = {"due": None, "graceperiod": None}
        for name, value in (platform_fields | settings | self.settings).items():
            setattr(block, name, value)
        with platform.request(cause, by or self.user.username), transaction.atomic():
            work(block)
            block.save()

    def submit(self, *choices):
        given = {f"input_{self.location.html_id()}_{n}_1": f"choice_{c}" for n, c in enumerate(choices, 2)}
        self._request(lambda block: block.submit_problem(MultiDict(given)))

    def reset(self):
        self._request(lambda block: block.reset_problem({}))

    def reply(self, score):
        def deliver(block):
            [part] = block.correct_map.values()
            body = f'{{"correct": {str(score > 0).lower()}, "score": {score}, "msg": "<p>Done</p>"}}'
            block.update_score({"queuekey": part["queuestate"]["key"], "xqueue_body": body})

        self._request(deliver, by=platform.NOBODY)

    def rescore(self, content, *, only_if_higher=False):
        self.content = content
        self._request(lambda block: block.rescore(only_if_higher), "rescored")

    def override(self, earned):
        def work(block):
            block.set_score(Score(earned, block.max_score()))
            block.publish_grade()

        self._request(work, "score_overridden")

    def reset_attempts(self):
        self._request(lambda block: setattr(block, "attempts", 0))

    def delete_state(self):
        self.store = DictKeyValueStore()
        with platform.request("state_deleted", "staff"), transaction.atomic():
            platform.change_score(self.user, self.location, 0, 1, score_deleted=True)
