from mastery_app.rest import (
    answers,
    catalog,
    grades,
    progress,
    rules,
    schema,
    tables,
    terms,
    topics,
    weekly_mail,
)
from mastery_app.routing import COMPONENT, COURSE, endpoint

app_name = "v1"

_COMPONENT = COURSE + COMPONENT

urlpatterns = [
    endpoint("schema/", schema.Schema, "schema"),
    endpoint("courses/", catalog.Courses, "courses"),
    endpoint(COURSE, catalog.OneCourse, "course"),
    endpoint(f"{COURSE}answers/", answers.OneAnswer, "answers"),
    endpoint(f"{COURSE}answers/batch/", answers.AnswerBatch, "answer_batch"),
    endpoint(f"{COURSE}retractions/", answers.OneRetraction, "retractions"),
    endpoint(f"{COURSE}retractions/batch/", answers.RetractionBatch, "retraction_batch"),
    endpoint(f"{COURSE}progress/", progress.Progress, "progress"),
    endpoint(f"{COURSE}next-up/", progress.NextUp, "next_up"),
    endpoint(f"{COURSE}components/", catalog.Components, "components"),
    endpoint(_COMPONENT, catalog.OneComponent, "component"),
    endpoint(f"{COURSE}items/", catalog.Items, "items"),
    endpoint(f"{COURSE}items/<mastery_key:item>/", catalog.OneItem, "item"),
    *topics.urlpatterns,
    endpoint("rule/", rules.RuleView, "site_rule"),
    endpoint(f"{COURSE}rule/", rules.RuleView, "course_rule"),
    endpoint(f"{_COMPONENT}rule/", rules.RuleView, "component_rule"),
    endpoint("rule/preview/", rules.RulePreview, "site_rule_preview"),
    endpoint(f"{COURSE}rule/preview/", rules.RulePreview, "course_rule_preview"),
    endpoint(f"{_COMPONENT}rule/preview/", rules.RulePreview, "component_rule_preview"),
    endpoint(f"{COURSE}target/", rules.TargetView, "target"),
    endpoint(f"{COURSE}target/preview/", rules.TargetPreview, "target_preview"),
    *grades.urlpatterns,
    endpoint(f"{COURSE}weekly-mail/", weekly_mail.WeeklyMail, "weekly_mail"),
    endpoint(f"{COURSE}tables/", tables.Tables, "tables"),
    endpoint(f"{COURSE}tables/<slug:table>/", tables.TableRows, "table"),
    endpoint(f"{COURSE}tables/<slug:table>.<slug:ending>", tables.TableFile, "table_file"),
    *terms.urlpatterns,
]
