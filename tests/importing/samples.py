"""A small invented file of each format, with its quirks."""

import json

ASSISTMENTS = """\
,order_id,user_id,problem_id,original,correct,ms_first_response,skill_id,skill_name,hint_count,answer_text
0,30,7,103,1,1,-5,1.0,Area,0,"a, b"
1,10,7,101,1,0,2500,1.0,Area,2,caf\xe9
2,20,7,102,0,0,900,1.0,Area,0,
3,10,7,101,1,0,2500,2.0,,2,caf\xe9
4,25,7,104,1,1,900,,,0,
""".encode("latin-1")

RESEARCH = "user_id\titem_id\ttimestamp\tcorrect\tskill_id\n0\t5\t90\t1\t3\n0\t4\t0\t0\t3\n0\t4\t0\t1\t3\n"


def _tabbed(*rows):
    return "".join("\t".join(row.split("|")) + "\n" for row in rows)


STEPS = _tabbed(
    "Sample|Anon Student Id|Problem Hierarchy|Problem Name|Step Name|Step Start Time|First Transaction Time"
    "|Step Duration (sec)|First Attempt|Hints|KC (Single-KC)|KC (Fine)|KC(Coarse)",
    'All|s1|Unit 1|p1|"x|.|2007-05-18 20:21:07.0|16|hint|2|Single-KC|area, [round]~~say "pi"|shapes',
    "All|s1|Unit 1|p1|y|2007-05-18 20:20:00|.|.|correct|1|Single-KC|area, [round]|shapes",
    "Some|s1|Unit 1|p1|y|2007-05-18 20:20:00|.|.|correct|1|Single-KC|area, [round]|shapes",
    "All|s2|Unit 1|p1|y|.|2007-05-19 10:00:00|3|incorrect|0|Single-KC|.|shapes",
    "All|s2|Unit 1|p1|z|.|2007-05-19 10:01:00|3|unknown|0|Single-KC|.|shapes",
)

TRANSACTIONS = _tabbed(
    "Anon Student Id|Time|Time Zone|Level (Unit)|Problem Name|Step Name|Attempt At Step|Outcome|Input"
    "|KC (Default)|KC Category (Default)|KC (Default)",
    's1|2007-01-02 10:00:00|US/Eastern|u1|p1|x|1|HINT|"open|area|geometry|pi',
    "s1|2007-01-02 10:00:09|US/Eastern|u1|p1|x|2|CORRECT||area|geometry|pi",
    "s1|2007-01-02 10:00:10|US/Eastern|u1|p1||||done|||",
    "s1|2007-01-02 15:01:00|UTC|u1|p1|y|1|CORRECT||area|geometry|",
)


def statement(number, result, verb="answered", **more):
    objective = {"id": "urn:area", "definition": {"type": "http://adlnet.gov/expapi/activities/objective"}}
    return {
        "id": f"0000000A-0000-4000-8000-{number:012}",
        "actor": {"account": {"homePage": "https://lms.example.org", "name": "ann"}},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": {"id": f"urn:q{number}", "definition": {"name": {"en": f"Question {number}"}}},
        "context": {"contextActivities": {"parent": {"id": "urn:quiz"}, "category": [objective]}},
        "result": result,
        "timestamp": f"2024-03-01T10:{number:02}:00Z",
    } | more


def voiding(number):
    return statement(
        59, None, "voided", object={"objectType": "StatementRef", "id": statement(number, None)["id"].lower()}
    )


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


STATEMENTS = [
    statement(1, {"score": {"scaled": 0.5}, "success": True, "duration": "PT1M4.5S"}),
    statement(2, {"score": {"raw": 3, "min": 2, "max": 6}}),
    statement(3, {"success": False}, actor={"mbox": "mailto:Bob@example.org"}),
    statement(4, {"response": "an essay"}),
    statement(5, {"success": True}, "completed"),
    statement(6, {"success": True}, actor={"objectType": "Group", "member": []}),
]


def check(minute, username="ann", course="course-v1:A+B+C", sender="server", **payload):
    payload = {"problem_id": "block-v1:A+B+C+type@problem+block@1", "grade": 1, "max_grade": 4} | payload
    return {
        "username": username,
        "ip": "192.0.2.7",
        "event_type": "problem_check",
        "event_source": sender,
        "event": payload if minute % 2 else json.dumps(payload),
        "context": {"course_id": course, "user_id": 5, "module": {"display_name": "Areas"}},
        "time": f"2024-03-01T10:{minute:02}:00.000001+00:00",
    }


TRACKING_LOG = (
    "# a comment\n\n"
    + json_lines(check(1), check(1, sender="browser"), check(2, grade=4), check(3, username=""))
    + json.dumps(check(4))[:90]
    + "\nMar  1 10:05:00 lms: "
    + json_lines(check(5, "bob", "course-v1:X+Y+Z"))
)

CANVAS = """\
vendor_guid,object_type,title,description,calculation_method,calculation_int,workflow_state,parent_guids,\
mastery_points,ratings,,,
g,group,Shapes,,,,active,,,,,,
area,outcome,Area,<p>Of a <b>disc</b></p>,weighted_average,65,active,g,3,5,Exceeds,3,Meets,0,Not yet
pi,outcome,Pi,,n_mastery,2,,g,,4,Good,,
old,outcome,Old,,,,deleted,g,,,,,
"""

MOODLE = """\
"Parent ID number","ID number","Short name",Description,"Description format","Scale values",\
"Scale configuration","Rule type","Rule outcome","Rule config","Cross-referenced","Exported ID",\
"Is framework",Taxonomy
,F,Framework,,1,"No,Yes","[{""scaleid"":""2""}]",,,,,,1,competency
,shapes,Shapes,"<p>Flat &amp;
round</p><p>Solid</p>",1,,,,0,null,,1,,
shapes,,Area,,1,,,,0,null,,2,,
"""

ITEMS = "item,component,item_name\nq1,area,Disc\nq1,pi,\nq2,area~~units,\nq3,,\n"

SETUP = json.dumps(
    {
        "format": "django-mastery set-up",
        "version": 1,
        "components": {"area": {"name": "Area"}},
        "items": {"q1": {"components": ["area"], "pinned": True}},
        "rules": {"": {"criterion": "ema", "params": {"alpha": 0.8}, "levels": {"Half": 0.5}}},
        "prerequisites": {"area": ["pi"]},
    }
)
