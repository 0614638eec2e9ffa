"""CPU, memory and connections while a cycle runs, and the least CPU that its requests could take."""

import time
from collections import Counter, defaultdict
from contextlib import suppress

import httpx
import psutil
from django.db import connection
from oauthlib import oauth1

SAMPLES_PER_SERVICE = 300


class Resources:
    def __init__(self, serve, postgres):
        self._serve, self._postgres = serve, postgres
        self._at_start = self._cpu_seconds()
        self.megabytes = self.connections = 0

    def sample(self):
        with suppress(psutil.NoSuchProcess):
            self.megabytes = max(self.megabytes, self._serve.megabytes())
        if self._postgres:
            with connection.cursor() as cursor:
                cursor.execute("SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")
                self.connections = max(self.connections, cursor.fetchone()[0])

    def cpu_used(self):
        return {name: seconds - self._at_start[name] for name, seconds in self._cpu_seconds().items()}

    def _cpu_seconds(self):
        used = {"product": self._serve.cpu_seconds(), "sandbox": time.process_time()}
        if self._postgres:
            server = psutil.Process(self._postgres.pid)
            used["PostgreSQL"] = sum(sum(each.cpu_times()[:4]) for each in [server, *server.children()])
        return used


class Traffic:
    """Counts a cycle's requests, and keeps some to send again."""

    def __init__(self, sb):
        self._sb = sb
        self._samples = defaultdict(list)
        self._counts = Counter()
        self.polls = Counter()
        sb.on_request = self._note

    def _note(self, request, phase):
        is_poll = request.service == "x" and request.method == "GET"
        is_digest = request.path == "/sendMessage" and "worth a look" in request.json["text"]
        if phase == "after" and (is_poll or is_digest or request.service == "gemini"):
            with self._sb.x.lock:
                self._counts[request.service] += 1
                self.polls[request.caller, request.path] += is_poll
                if len(self._samples[request.service]) < SAMPLES_PER_SERVICE:
                    self._samples[request.service].append(request)

    def floor_seconds(self):
        """The CPU that a bare httpx loop takes for the same requests, signed beforehand and answered at once."""
        sb = self._sb
        sb.on_request, sb.telegram.enforces_rate_limits = None, False
        sb.latency.update(dict.fromkeys(sb.latency, 0))
        seconds = 0
        for service, samples in self._samples.items():
            calls = [self._prepare(request) for request in samples]
            with httpx.Client(trust_env=False) as client:
                started = time.thread_time()
                for call in calls:
                    client.request(**call).raise_for_status().json()
                seconds += (time.thread_time() - started) / len(calls) * self._counts[service]
        return seconds

    def _prepare(self, request):
        service = getattr(self._sb, request.service)
        url, headers = service.url + request.target, {"x-goog-api-key": request.headers.get("x-goog-api-key", "")}
        if request.service == "x":
            keys = service.tokens[request.headers["authorization"].split('oauth_token="')[1].split('"')[0]]
            _, headers, _ = oauth1.Client(*keys.as_env().values()).sign(url)
        elif request.service == "telegram":
            url = f"{service.url}/bot{service.token}{request.path}"
        return {"method": request.method, "url": url, "headers": headers, "json": request.json}
