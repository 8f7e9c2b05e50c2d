"""Use the dashboard over plain HTTP, as a person would: by the words on its links and buttons."""

import re
from html import unescape
from urllib.parse import urljoin

from tests.world import get, post


class Screen:
    def __init__(self, reply):
        self.reply, self.html, self.url, self.status = reply, reply.text, str(reply.url), reply.status_code
        self.text = _words(self.html.partition("</style>")[2])

    def follow(self, words):
        links = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', self.html, re.DOTALL)
        return visit(self._at(next(href for href, label in links if words in _words(label))))

    def form(self, button):
        """Its address, and the fields that the button would send."""
        forms = re.findall(r"<form([^>]*)>(.*?)</form>", self.html, re.DOTALL)
        head, body = next(form for form in forms if button in _words(form[1]))
        action = re.search(r'action="([^"]*)"', head)
        fields = re.findall(r'(?:type="hidden"|<button[^>]*) name="(\w+)" value="([^"]*)"', body)
        return self._at(action[1] if action else ""), dict(fields)

    def press(self, button, **typed):
        url, fields = self.form(button)
        return Screen(post(url, data=fields | typed, follow_redirects=True))

    @property
    def audio(self):
        return [self._at(src) for src in re.findall(r'<audio[^>]* src="([^"]*)"', self.html)]

    def _at(self, href):
        return urljoin(self.url, unescape(href))


def visit(url):
    return Screen(get(url, follow_redirects=True))


def link_for(world, *arguments):
    return world.report("link", *arguments)["url"]


def _words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())
