"""Reads a report as a person would: by its tables."""

import re
from html import unescape


def tables_in(page):
    """By class, each as rows of texts."""

    def texts(row):
        cells = re.findall("<t[hd][ >].*?</t[hd]>", row, re.DOTALL)
        return [unescape(re.sub("<.*?>", "", cell)) for cell in cells]

    found = {}
    for kind, table in re.findall('<table class="(.*?)">(.*?)</table>', page, re.DOTALL):
        found.setdefault(kind, []).append([texts(row) for row in table.split("</tr>")[:-1]])
    return found
