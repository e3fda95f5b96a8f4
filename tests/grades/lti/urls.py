from tests import urls
from tests.grades.lti.platform import Platform
from tests.support.manual import files

recipe = {}
for code in files("docs/lti.md").values():
    exec(code, recipe)

platform = Platform()
urlpatterns = [*urls.urlpatterns, *recipe["urlpatterns"], *platform.urls]
