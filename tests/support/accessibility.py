"""What is wrong with the page in a browser tab: by axe, by keyboard, on a phone and on paper."""

from axe_playwright_python.base import AXE_SCRIPT

PHONE, PAPER, DESK = ({"width": width, "height": 800} for width in (375, 700, 1200))
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
# To preload a style sheet that imports another, axe would add an inline style, which the policy forbids.
VIOLATIONS = """within => axe
    .run(within, {preload: false, resultTypes: ['violations'], rules: {'target-size': {enabled: true}}})
    .then(all => all.violations.map(found => `${found.id}: ${found.nodes[0].html.slice(0, 150)}`))"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# On paper nothing scrolls, so whatever a box would have scrolled to is lost.
CUT_OFF = """[...document.querySelectorAll('.mastery *')].filter(each => each.clientWidth > 1
    && getComputedStyle(each).overflowX === 'auto' && each.scrollWidth > each.clientWidth + 1).length"""
# Within a grid, the arrow keys move.
OUT_OF_TAB_ORDER = """[...document.querySelectorAll('a, button, input, select, textarea, summary')]
    .filter(each => each.tabIndex !== 0 && !each.closest('[role=grid]')
        || each.matches('a:not([href])')).length"""


def violations(page, within="html"):
    page.evaluate(OPEN_ALL)
    page.evaluate(AXE_SCRIPT)
    return page.evaluate(VIOLATIONS, within)


def problems_of(page, axe_at):
    page.set_viewport_size(axe_at)
    found = violations(page)
    if page.evaluate(OUT_OF_TAB_ORDER):
        found.append("a control is out of the keyboard's order")
    page.set_viewport_size(PHONE)
    if page.evaluate(OVERFLOW):
        found.append("wider than a phone")
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    if page.evaluate(OVERFLOW) or page.evaluate(CUT_OFF):
        found.append("cut off in print")
    page.emulate_media(media="screen")
    return found
