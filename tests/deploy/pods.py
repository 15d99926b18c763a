"""Runs Deployments as local processes, doing for each what the kubelet and cluster DNS would."""

import base64
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import platformdirs

from tests.servers import COLD_START_SECONDS, SEQBITS, wait_until

IMAGE_ENVIRONMENT = {
    "SEQBITS_HOME": "/var/lib/seqbits",
    "HOME": "/var/lib/seqbits",
    "TMPDIR": "/tmp",
}


class Cluster:
    """Each pod has a loopback address of its own, and the manifests' own ports."""

    def __init__(self, objects, folder, names, stack):
        self.objects = {(item["kind"], item["metadata"]["name"]): item for item in objects}
        self.folder, self.names, self.stack = folder, names, stack
        self.pods = {
            n: o["spec"]["template"] for (k, n), o in self.objects.items() if k == "Deployment"
        }
        subnet = f"127.{os.getpid() % 200 + 1}.0"
        self.addresses = {name: f"{subnet}.{n}" for n, name in enumerate(self.pods, 1)}
        self.processes = {}

    def data(self, kind, name):
        data = self.objects[kind, name]["data"]
        return {k: base64.b64decode(v).decode() if kind == "Secret" else v for k, v in data.items()}

    def start(self, outside):
        """`outside` maps the addresses of what is no Deployment to where it really is."""
        for name, pod in self.pods.items():
            [container] = pod["spec"]["containers"]
            mounts = self._mounts(name, pod["spec"], container)
            environment = {
                variable: self._localised(value, name, mounts, outside)
                for variable, value in self._environment(container).items()
            }
            cache = os.environ.get("SEQBITS_KERNEL_CACHE") or platformdirs.user_cache_dir("seqbits")
            environment |= {"PATH": str(Path(SEQBITS).parent), "SEQBITS_KERNEL_CACHE": cache}
            log = self.stack.enter_context((self.folder / f"{name}.log").open("w"))
            process = subprocess.Popen(container["command"], env=environment, stderr=log)
            self.processes[name] = self.stack.enter_context(process)
            self.stack.callback(process.kill)
        for name in self.pods:
            for probe in "startupProbe", "readinessProbe", "livenessProbe":
                wait_until(lambda n=name, p=probe: self._passes(n, p), COLD_START_SECONDS)

    def endpoint(self, service_name, port):
        """The pod's address and port behind a Service's port."""
        service = self.objects["Service", service_name]["spec"]
        [pod] = [
            name
            for name, pod in self.pods.items()
            if service["selector"].items() <= pod["metadata"]["labels"].items()
        ]
        [target] = [p["targetPort"] for p in service["ports"] if port in (p["port"], p["name"])]
        # A headless Service translates no port.
        headless = service.get("clusterIP") == "None" and isinstance(port, int)
        return self.addresses[pod], port if headless else self.port(pod, target)

    def target(self, service_name, port):
        address, port = self.endpoint(service_name, port)
        self.names.addresses[service_name] = [address]
        return self.names.target(service_name, port)

    def port(self, pod, name):
        ports = self.pods[pod]["spec"]["containers"][0]["ports"]
        return next(port["containerPort"] for port in ports if port["name"] == name)

    def _environment(self, container):
        environment = dict(IMAGE_ENVIRONMENT)
        for source in container["envFrom"]:
            [(reference, named)] = source.items()
            kind = {"configMapRef": "ConfigMap", "secretRef": "Secret"}[reference]
            environment |= self.data(kind, named["name"])
        for entry in container["env"]:
            if secret := entry.get("valueFrom", {}).get("secretKeyRef"):
                if self._is_needed(secret["name"], secret):
                    environment[entry["name"]] = self.data("Secret", secret["name"])[secret["key"]]
            else:
                environment[entry["name"]] = entry["value"]
        return environment

    def _is_needed(self, name, reference):
        return ("Secret", name) in self.objects or not reference.get("optional")

    def _mounts(self, name, spec, container):
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        mounts = {}
        for mount in container["volumeMounts"]:
            volume = volumes[mount["name"]]
            folder = self.folder / name / mount["name"]
            if claim := volume.get("persistentVolumeClaim"):
                assert ("PersistentVolumeClaim", claim["claimName"]) in self.objects
                folder = self.folder / claim["claimName"]
            folder.mkdir(parents=True, exist_ok=True)
            if (secret := volume.get("secret")) and self._is_needed(secret["secretName"], secret):
                for file, content in self.data("Secret", secret["secretName"]).items():
                    (folder / file).write_text(content)
            mounts[mount["mountPath"]] = folder
        return mounts

    def _localised(self, value, pod, mounts, outside):
        if value == "0.0.0.0":
            return self.addresses[pod]
        if value.startswith("/"):
            [mount] = [path for path in mounts if Path(value).is_relative_to(path)]
            return str(mounts[mount] / Path(value).relative_to(mount))
        if service := re.fullmatch(r"([a-z]+):(\d+)", value):
            return self.target(service[1], int(service[2]))
        for mount, folder in mounts.items():
            value = value.replace(f"={mount}/", f"={folder}/")
        for address, real in outside.items():
            value = value.replace(address, real)
        return value

    def _passes(self, name, probe):
        assert self.processes[name].poll() is None, (self.folder / f"{name}.log").read_text()
        request = self.pods[name]["spec"]["containers"][0][probe]["httpGet"]
        url = f"http://{self.addresses[name]}:{self.port(name, request['port'])}{request['path']}"
        try:
            return urllib.request.urlopen(url).status == 200
        except OSError:
            return False
