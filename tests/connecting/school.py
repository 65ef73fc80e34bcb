"""A relay on port 443 from the docs' own files, and a school's proxy, for the lab."""

import configparser
import datetime
import ipaddress
import os
import shlex
import sysconfig

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.connecting.lab import RELAY
from tests.programs.running import ROOT, eventually

SERVICE, SITE = ROOT / "docs" / "netsync-relay.service", ROOT / "docs" / "relay.nginx.conf"
RELAY_NAME = "relay.example.org"
# As systemd starts it: in the root folder, with no display, no privileges and few open files.
AS_A_SERVICE = (
    *("prlimit", "--nofile=1024:"),
    *("setpriv", "--bounding-set=-all", "--no-new-privs"),
    *("env", "--ignore-environment", "--chdir=/"),
)


def certify(folder, *names):
    """Write a self-signed fullchain.pem and its privkey.pem, and return the first."""
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now()
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, names[0])])
    days = today - datetime.timedelta(2), today + datetime.timedelta(2)
    others = [
        x509.IPAddress(ipaddress.ip_address(name)) if name[0].isdigit() else x509.DNSName(name)
        for name in names
    ]
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *days)
    builder = builder.add_extension(x509.SubjectAlternativeName(others), critical=False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "fullchain.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "privkey.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return folder / "fullchain.pem"


def start_rented_machine(lab):
    """Run the service's command behind nginx. Returns the environment of one who trusts it."""
    service = configparser.ConfigParser()
    service.read(SERVICE)
    program, *flags = shlex.split(service["Service"]["ExecStart"])
    program = program.replace("/opt/netsync/bin", sysconfig.get_path("scripts"))
    lab.start("net", *AS_A_SERVICE, program, *flags).wait_for(r"Listening on \S+ \(UDP and TCP")
    folder, certificate = lab.folder, certify(lab.folder, RELAY_NAME, RELAY)
    site = SITE.read_text().replace(f"/etc/letsencrypt/live/{RELAY_NAME}", str(folder))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {site} }}"
    )
    nginx = lab.start("net", "nginx", "-e", "stderr", "-c", folder / "nginx.conf")
    eventually((folder / "nginx.pid").exists, lambda: nginx.output)
    return {**os.environ, "SSL_CERT_FILE": str(certificate)}


def start_proxy(lab, home, login=""):
    """A proxy on that home's router, which alone knows the relay's name and allows only 443."""
    ip, folder = f"192.168.{'ab'.index(home) + 1}.1", lab.folder
    settings, hosts = folder / f"proxy-{home}.conf", folder / f"hosts-{home}"
    settings.write_text(
        f"Port 3128\nListen {ip}\nConnectPort 443\n" + (f"BasicAuth {login}\n" if login else "")
    )
    hosts.write_text(f"{RELAY} {RELAY_NAME}\n")
    script = f"mount --bind {hosts} /etc/hosts && exec tinyproxy -d -c {settings}"
    lab.start(f"r{home}", "unshare", "--mount", "sh", "-c", script).wait_for("Accepting")
    return f"{ip}:3128"


def block_udp(lab, home, blocked=True):
    chain = "chain udp_only { type filter hook forward priority -5; ip protocol udp drop; }"
    rules = f"table ip school {{ {chain}; }}"
    lab.run(f"r{home}", "nft", rules if blocked else "delete table ip school")
