"""A Debian machine under systemd-nspawn, with no network but its own loopback, and an sshd."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

from tests.deploy.debian import CACHE, cached, debootstrap, run
from tests.support import eventually, json_lines, program

_PACKAGES = ["systemd", "systemd-sysv", "dbus", "udev", "openssh-server", "sudo", "python3"]
_PACKAGES += ["ca-certificates", "procps"]
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def fresh_root(suite, folder):
    base = cached(f"{suite}-machine", lambda draft: debootstrap(suite, draft, _PACKAGES))
    run("cp", "-a", base, folder)
    return folder


def _nspawn(root):
    command = ["nice", program("systemd-nspawn"), "--quiet", f"--directory={root}"]
    command += ["--register=no", "--link-journal=no", "--console=pipe"]
    return command if Path("/run/systemd/system").exists() else [*command, "--keep-unit"]


def online(root, folder, *command):
    """Run a command in a root that is not booted, with this machine's network and `folder`."""
    (CACHE / "pip").mkdir(exist_ok=True)
    shared = [f"--bind={folder}:/mnt", f"--bind={CACHE / 'pip'}:/root/.cache/pip"]
    trust = [f"--bind-ro={_CERTIFICATES}:/run/trusted.crt", "--setenv=PIP_CERT=/run/trusted.crt"]
    return run(*_nspawn(root), *shared, *trust, "--resolv-conf=replace-host", *command)


class Machine:
    """The user `admin` may sudo. Over SSH it is known as `hq` and as `front`."""

    def __init__(self, suite, folder):
        self.root = fresh_root(suite, folder / "root")
        self.ssh_config = folder / "ssh_config"
        self.said = []  # all that `provision` has printed
        self._log = folder / "boot.log"
        self._admit_admin(folder)

    def __enter__(self):
        with self._log.open("w") as log:
            command = [*_nspawn(self.root), "--private-network", "--boot"]
            self._nspawn = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self._init = eventually(self._booted)
            eventually(lambda: self.sh("true", check=False).returncode == 0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._nspawn.terminate()  # which powers the machine off
        try:
            self._nspawn.wait(60)
        except subprocess.TimeoutExpired:
            os.kill(self._init, signal.SIGKILL)
            self._nspawn.wait()

    def cut_power(self):
        """Every process dies at once, and the machine boots again. Its disk cache survives."""
        os.kill(self._init, signal.SIGKILL)
        self._nspawn.wait()
        self.__enter__()

    def sh(self, script, **options):
        """As root, over SSH."""
        command = f"sudo sh -ec {shlex.quote(script)}"
        return run(*self._beside(), "ssh", "-F", self.ssh_config, "hq", command, **options)

    def host(self, words):
        printed = self.sh(f"heatprint host {words} --json", stderr=subprocess.PIPE)
        return json_lines(printed.stdout)

    def unit(self, name, fact):
        return self.sh(f"systemctl show --value --property {fact} {name}").stdout.strip()

    def provision(self, source, *arguments, **options):
        """From outside the machine, as an admin would from their own."""
        command = [source / "deploy/provision", *arguments, "--ssh-config", self.ssh_config]
        result = run(*self._beside(), *command, **options)
        print(result.stdout)
        self.said.append(result.stdout)
        return result

    def _beside(self):
        return ["nsenter", f"--net=/proc/{self._init}/ns/net"]

    def _booted(self):
        assert self._nspawn.poll() is None, self._log.read_text()
        found = run("pgrep", "--parent", self._nspawn.pid, "--exact", "systemd", check=False)
        return found.stdout and int(found.stdout)

    def _admit_admin(self, folder):
        run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        run("chroot", self.root, "useradd", "--create-home", "--password", "*", "admin")
        (self.root / "etc/sudoers.d/admin").write_text("admin ALL=NOPASSWD: ALL\n")
        (self.root / "etc/hosts").write_text("127.0.0.1 localhost hq\n")
        (self.root / "etc/hostname").write_text("hq\n")
        (self.root / "home/admin/.ssh").mkdir()
        (self.root / "home/admin/.ssh/authorized_keys").write_text((folder / "key.pub").read_text())
        host_key = (self.root / "etc/ssh/ssh_host_ed25519_key.pub").read_text()
        (folder / "known_hosts").write_text(f"127.0.0.1 {host_key}")
        self.ssh_config.write_text(
            f"Host absent\nPort 1\nHost *\nHostName 127.0.0.1\nUser admin\nBatchMode yes\n"
            f"IdentityFile {folder / 'key'}\nUserKnownHostsFile {folder / 'known_hosts'}\n"
        )
