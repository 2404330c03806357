"""A respondent who calls the routes that the survey's page calls."""

import secrets
from urllib.parse import urlsplit


def first_choice(task):
    return {"order": {task["offers"][0]["item"]: 1}} if task["offers"] else {"concept": 1}


class Respondent:
    def __init__(self, client, url, link=""):
        self.client, self.path = client, f"/api{urlsplit(url).path}"
        self.caller = {"key": secrets.token_hex(16), "link": link}

    def resume(self):
        return self.client.post(f"{self.path}/resume", json=self.caller).json()

    def start(self, background=None, consents=True):
        body = self.caller | {"consents": consents, "background": background or {}}
        return self.client.post(f"{self.path}/start", json=body).json()

    def answer(self, task, **answer):
        return self.client.put(f"{self.path}/answers/{task}", json=self.caller | {"answer": answer})

    def complete(self, background=None, choose=first_choice):
        progress = self.start(background)
        for task in progress["tasks"][progress["answered"] :]:
            response = self.answer(task["task"], seconds=task["task"], **choose(task))
            assert response.is_success, response.text
        return response.json()
