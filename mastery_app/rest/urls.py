from mastery_app.routing import COMPONENT, COURSE, endpoint

app_name = "v1"

_COMPONENT = COURSE + COMPONENT

urlpatterns = [
    endpoint(pattern, f"mastery_app.rest.{view}", name)
    for pattern, view, name in [
        ("schema/", "schema.Schema", "schema"),
        ("courses/", "catalog.Courses", "courses"),
        (f"{COURSE}answers/", "answers.OneAnswer", "answers"),
        (f"{COURSE}answers/batch/", "answers.AnswerBatch", "answer_batch"),
        (f"{COURSE}retractions/", "answers.OneRetraction", "retractions"),
        (f"{COURSE}retractions/batch/", "answers.RetractionBatch", "retraction_batch"),
        (f"{COURSE}progress/", "progress.Progress", "progress"),
        (f"{COURSE}next-up/", "progress.NextUp", "next_up"),
        (f"{COURSE}components/", "catalog.Components", "components"),
        (_COMPONENT, "catalog.OneComponent", "component"),
        (f"{COURSE}items/", "catalog.Items", "items"),
        (f"{COURSE}items/<mastery_key:item>/", "catalog.OneItem", "item"),
        ("rule/", "rules.RuleView", "site_rule"),
        (f"{COURSE}rule/", "rules.RuleView", "course_rule"),
        (f"{_COMPONENT}rule/", "rules.RuleView", "component_rule"),
        ("rule/preview/", "rules.RulePreview", "site_rule_preview"),
        (f"{COURSE}rule/preview/", "rules.RulePreview", "course_rule_preview"),
        (f"{_COMPONENT}rule/preview/", "rules.RulePreview", "component_rule_preview"),
        (f"{COURSE}tables/", "tables.Tables", "tables"),
        (f"{COURSE}tables/<slug:table>/", "tables.TableRows", "table"),
        (f"{COURSE}tables/<slug:table>.<slug:ending>", "tables.TableFile", "table_file"),
    ]
]
