"""The platform's addresses around `lti-consumer-xblock`, whose own views need the rest of Open edX."""

import json

from Cryptodome.PublicKey import RSA
from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from lti_consumer.lti_1p3.consumer import LtiAdvantageConsumer
from lti_consumer.lti_1p3.extensions.rest_framework.serializers import LtiAgsScoreSerializer

SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"


class Platform:
    def __init__(self):
        self.columns, self.scores, self.is_down = [], [], False
        self.key = RSA.generate(2048).export_key().decode()
        views = {"keys": self.keys, "auth": self.auth, "token": self.token}
        views |= {"columns": self.list_columns, "columns/1/scores": self.add_score}
        self.urls = [path(f"platform/{name}", csrf_exempt(view)) for name, view in views.items()]

    def register(self, site, registration):
        self.address, launch = f"{site}/platform", f"{site}/lti/launch/"
        self.consumer = LtiAdvantageConsumer(
            iss=registration.issuer,
            lti_oidc_url=f"{site}/lti/login/{registration.uuid}/",
            lti_launch_url=launch,
            client_id=registration.client_id,
            deployment_id="1",
            rsa_key=self.key,
            rsa_key_id="platform",
            redirect_uris=[launch],
            tool_keyset_url=f"{site}/lti/keys/",
        )
        self.consumer.enable_ags(f"{self.address}/columns", allow_programmatic_grade_interaction=True)
        self.consumer.set_resource_link_claim("link")
        self.consumer.set_context_claim("algebra-101", context_title="Algebra")

    def keys(self, request):
        return JsonResponse(self.consumer.get_public_keyset())

    def auth(self, request):
        return JsonResponse(self.consumer.generate_launch_request(request.GET.dict()))

    def token(self, request):
        if self.is_down:
            return HttpResponse(status=503)
        return JsonResponse(self.consumer.access_token(request.POST.dict()))

    def check(self, request, scope):
        assert self.consumer.check_token(request.headers["Authorization"].split()[1], [SCOPE + scope])

    def list_columns(self, request):
        self.check(request, "lineitem")
        if request.method == "GET":
            return JsonResponse(self.columns, safe=False)
        self.columns.append(json.loads(request.body) | {"id": f"{self.address}/columns/1"})
        return JsonResponse(self.columns[-1])

    def add_score(self, request):
        self.check(request, "score")
        (score := LtiAgsScoreSerializer(data=json.loads(request.body))).is_valid(raise_exception=True)
        self.scores.append(
            [score.validated_data[name] for name in ("user_id", "score_given", "score_maximum")]
        )
        return HttpResponse()
