from mastery_app.routing import page
from mastery_app.views.topics import one_topic, outline, questions

urlpatterns = [
    page("topics/", outline.TopicsPage, "topics"),
    page("topics/<mastery_key:component>/", one_topic.TopicPage, "topic"),
    page("questions/", questions.QuestionsPage, "questions"),
]
