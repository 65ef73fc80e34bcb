"""Stand-ins for home routers, which answer UPnP. Only for a sealed network."""

import contextlib
import http.server
import re
import socket
import socketserver
import threading

SERVICE = "urn:schemas-upnp-org:service:WANIPConnection:1"
GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
GROUP = "239.255.255.250"
MAPPING = {"RemoteHost": "string", "ExternalPort": "ui2", "Protocol": "string"}
TARGET = {
    "InternalPort": "ui2",
    "InternalClient": "string",
    "Enabled": "boolean",
    "PortMappingDescription": "string",
    "LeaseDuration": "ui4",
}
OUTSIDE = {"ExternalIPAddress": "string"}


def tag(name, inner, attributes=""):
    return f"<{name} {attributes}>{inner}</{name}>"


def tags(**texts):
    return "".join(tag(name, text) for name, text in texts.items())


def action(name, direction, variables):
    arguments = "".join(
        tag("argument", tags(name=f"New{each}", direction=direction, relatedStateVariable=each))
        for each in variables
    )
    return tag("action", tags(name=name, argumentList=arguments))


def service_description():
    actions = (
        action("GetExternalIPAddress", "out", OUTSIDE)
        + action("AddPortMapping", "in", MAPPING | TARGET)
        + action("DeletePortMapping", "in", MAPPING)
    )
    variables = "".join(
        tag("stateVariable", tags(name=name, dataType=kind), 'sendEvents="no"')
        for name, kind in (MAPPING | TARGET | OUTSIDE).items()
    )
    inner = tags(actionList=actions, serviceStateTable=variables)
    return tag("scpd", inner, 'xmlns="urn:schemas-upnp-org:service-1-0"')


def device_description(services):
    listed = "".join(
        tag(
            "service",
            tags(serviceType=kind, serviceId=path, SCPDURL=path, controlURL=path, eventSubURL=path),
        )
        for path, kind in services.items()
    )
    device = tag("device", tags(deviceType=GATEWAY, serviceList=listed))
    return tag("root", device, 'xmlns="urn:schemas-upnp-org:device-1-0"')


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        services = {"/wan": SERVICE} | self.server.router.undescribed
        page = {"/": device_description(services), "/wan": service_description()}.get(self.path)
        self.reply(200 if page else 404, page or "")

    def do_POST(self):
        router, name = self.server.router, self.headers["SOAPAction"].strip('"').partition("#")[2]
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        port = int(found[1]) if (found := re.search(r"ExternalPort>(\d+)<", body)) else None
        code = router.refuse(port)
        if not code and name == "AddPortMapping":
            router.ports.add(port)
        elif not code and name == "DeletePortMapping":
            router.ports.discard(port)
        router.calls.append(name)
        if code:
            space = 'xmlns="urn:schemas-upnp-org:control-1-0"'
            error = tag("UPnPError", tags(errorCode=code, errorDescription="No"), space)
            answer = tag("s:Fault", tags(faultcode="s:Client", detail=error))
        else:
            told = "" if port else tags(NewExternalIPAddress=router.outside)
            answer = tag(f"u:{name}Response", told, f'xmlns:u="{SERVICE}"')
        space = 'xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"'
        self.reply(500 if code else 200, tag("s:Envelope", tag("s:Body", answer), space))

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Router(contextlib.ExitStack):
    """`refuse` gives a request's error code from its port, or 0. It misses `deaf` searches."""

    def __init__(self, ip="192.168.1.1", outside="203.0.113.7", deaf=0):
        super().__init__()
        self.outside, self.refuse, self.undescribed = outside, lambda port: 0, {}
        self.calls, self.ports = [], set()
        web = self.enter_context(socketserver.TCPServer((ip, 0), Handler))
        web.router = self
        threading.Thread(target=web.serve_forever, args=(0.02,)).start()
        self.callback(web.shutdown)

        ear, mouth = (self.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
        ear.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        ear.bind((GROUP, 1900))
        membership = socket.inet_aton(GROUP) + socket.inet_aton(ip)
        ear.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
        ear.settimeout(0.02)
        mouth.bind((ip, 0))
        hello = (
            f"HTTP/1.1 200 OK\r\nST: {GATEWAY}\r\nUSN: uuid:{ip}::{GATEWAY}\r\n"
            f"LOCATION: http://{ip}:{web.server_address[1]}/\r\n\r\n"
        )
        done = threading.Event()

        def answer_searches():
            heard = 0
            while not done.is_set():
                with contextlib.suppress(TimeoutError):
                    _, asker = ear.recvfrom(2048)
                    if (heard := heard + 1) > deaf:
                        mouth.sendto(hello.encode(), asker)

        listener = threading.Thread(target=answer_searches)
        listener.start()
        self.callback(listener.join)
        self.callback(done.set)
