from django.contrib import admin

from demo.models import Attempt, Question, Topic

admin.site.register(Topic)
admin.site.register(Question, list_display=["text", "answer", "topic"], list_filter=["topic"])
admin.site.register(
    Attempt,
    list_display=["answered_at", "user", "question", "given", "correct"],
    raw_id_fields=["user", "question"],
)
