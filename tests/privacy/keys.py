"""Keys and a name as awkward as a host's can be."""

COURSE, COMPONENT, ITEM = "course-v1:Škola+<i>代数</i>/2025", "дроби/1+1:<i>?#%2F", "../q:1+2/é"
NAME = "=needle<i>"
