"""Which connections a policy allows. These only ask the decision function: nothing is resolved or sent."""

import ipaddress
import json
import random

import pytest
from judging import check, policy_of, rule


def to(*targets, address=None):
    return [{"tool": "connect", "url": target, "address": address} for target in targets]


def walls(**lists):
    return {"network": lists}


def test_names_and_ports(world):
    check(
        world,
        walls(allowed=["a.test", "*.b.test", "c.test:8443", "*.d.test:22"]),
        allow=to("a.test:1", "A.Test.:80", "https://u:p@a.test/x", "x.b.test", "x.y.b.test:9", "c.test:8443")
        + to("ssh://git@x.d.test/r", "git@x.d.test:me/r.git"),
        deny=to("x.a.test", "xa.test", "a.test.evil.test", "b.test", "xb.test", "c.test", "http://c.test", "x.d.test")
        + to("https://a.test@evil.test/", "https://evil.test#@a.test", "https://evil.test\\@a.test"),
    )


def test_what_is_no_host_is_denied(world):
    hosts = ["", "a..test", "a.test..", ".a.test", "*.a.test", "a%2f.test", "1.2.3.256", "1.2.3.4.5", "0x", "[::g]", "a.0x1"]
    long = ["a" * 64 + ".test", "a." * 127 + "test"]
    ports = ["a.test:0", "a.test:65536", "a.test:65616", "a.test:x", "a.test:-1"]
    check(world, walls(allowed=["*"]), deny=to(*(f"tcp://{host}:80" for host in hosts + long), *ports), allow=to("a_b.test"))


def test_what_is_unlisted(world):
    check(world, walls(allowed=[]), deny=to("a.test", "8.8.8.8", "localhost:80"))
    check(world, walls(denied=["a.test"]), allow=to("b.test", "8.8.8.8"), deny=to("a.test", "localhost:80", "10.0.0.1"))
    check(world, {"default_action": "deny"}, allow=to("a.test", "localhost:80"))


def test_the_narrowest_entry_decides(world):
    check(
        world,
        walls(
            allowed=["*.a.test", "ok.bad.a.test", "git.test:22", "mail.test", "*:443", "10.0.0.0/8", "10.1.2.3"],
            denied=["*.bad.a.test", "*:25", "*:22", "evil.test", "10.1.0.0/16"],
            ask=["*", "x.a.test:8080"],
        ),
        allow=to("x.a.test:80", "ok.bad.a.test:80", "git.test:22", "other.test:443", "10.2.0.1:80", "10.1.2.3:80"),
        deny=to("x.bad.a.test:80", "mail.test:25", "x.a.test:22", "evil.test:443", "10.1.2.4:80", "10.2.0.1:25"),
        ask=to("other.test:80", "x.a.test:8080", "192.168.0.1:443"),
    )


SPELLINGS = {
    "8.8.4.4": ["8.8.4.4.", "8.8.1028", "134743044", "0x8080404", "010.010.4.4", "0X8.8.4.04", "%38.8.4.4", "８.８.４.４"]
    + ["[::ffff:8.8.4.4]", "[0:0:0:0:0:FFFF:808:0404]"],
    "2001:db8::1": ["[2001:DB8:0:0:0:0:0:1]", "[2001:0db8::0.0.0.1]"],
    "localhost": ["LOCALHOST.", "127.0.0.1", "127.1", "2130706433", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "0", "[::]"],
    "127.0.0.1": ["localhost", "[::1]"],
    "Bücher.test": ["xn--bcher-kva.test", "XN--BCHER-KVA.test.", "BÜCHER.test", "bu\u0308cher\u3002test", "b%C3%BCcher.test"],
    "xn--fa-hia.test": ["faß.test"],
    "plain.test": ["ｐｌａｉｎ.test", "pla\u00adin.test"],
}


@pytest.mark.parametrize("entry", SPELLINGS)
def test_every_spelling_gives_one_verdict(world, entry):
    urls = [f"https://{host}/" for host in SPELLINGS[entry]]
    check(world, walls(allowed=[entry]), allow=to(*urls), deny=to("other.test"))
    check(world, walls(allowed=["*", "0.0.0.0/0", "::/0"], denied=[entry]), deny=to(*urls), allow=to("other.test"))
    fetching = policy_of(rule("deny", domain_matches=[entry]), tool="fetch") | walls(allowed=[entry, "other.test"])
    check(world, fetching, deny=to(*urls) + [{"tool": "fetch", "url": url} for url in urls], allow=to("other.test"))


INNER = ["127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.100.100.200"]
INNER += ["169.254.169.254", "224.0.0.1", "255.255.255.255", "::1", "fd00:ec2::254", "FE80::1%eth0", "::ffff:10.0.0.1"]
INNER += ["64:ff9b::a9fe:a9fe", "2002:c0a8:101::1", "::10.0.0.1", "ff02::1"]
PUBLIC = ["8.8.8.8", "172.15.255.255", "172.32.0.0", "100.128.0.0", "2001:db8::1", "64:ff9b::808:808"]


def resolved(name, *addresses):
    return [call for address in addresses for call in to(name, address=address)]


@pytest.mark.parametrize("entry", ["a.test", "*"])
def test_a_name_does_not_lead_inside(world, entry):
    check(world, walls(allowed=[entry]), deny=resolved("a.test", *INNER, "b.test", ""), allow=resolved("a.test", *PUBLIC))


def test_an_address_is_judged_by_its_own_entries(world):
    check(
        world,
        walls(allowed=["a.test", "10.0.0.0/24:443", "localhost:80"], denied=["8.8.8.0/24", "*"], ask=["192.168.0.0/16"]),
        allow=resolved("a.test:443", "10.0.0.9", "8.8.4.4") + resolved("a.test:80", "::1"),
        deny=resolved("a.test:80", "10.0.0.9", "8.8.8.8") + resolved("b.test:443", "10.0.0.9"),
        ask=resolved("a.test", "192.168.1.1"),
    )


def test_ranges_agree_with_a_plain_search(world):
    generator = random.Random(7)
    verdicts, addresses = {}, []
    for _ in range(300):
        kind, width, top = generator.choice([(ipaddress.IPv4Address, 32, 11), (ipaddress.IPv6Address, 128, 0x2A)])
        addresses.append(kind(top << width - 8 | generator.getrandbits(width - 8)))
        network = ipaddress.ip_network((addresses[-1], generator.randint(10, width)), strict=False)
        verdicts[network] = generator.choice(["allow", "deny", "ask"])
        addresses += [network[0] - 1, network[-1], network[-1] + 1]
    lists = {"allowed": "allow", "denied": "deny", "ask": "ask"}
    expected = {"allow": [], "deny": [], "ask": []}
    for address in addresses:
        narrowest = max((net for net in verdicts if address in net), key=lambda net: net.prefixlen, default=None)
        expected[verdicts.get(narrowest, "deny")] += to(f"[{address}]:1" if address.version == 6 else f"{address}:1")
    check(world, walls(**{key: [str(n) for n in verdicts if verdicts[n] == lists[key]] for key in lists}), **expected)


def test_only_a_fetch_rule_that_denies_a_domain_holds(world):
    rules = [
        rule("allow", domain_matches=["ok.evil.test", "unlisted.example"]),
        rule("deny", domain_matches=["*.evil.test", "8.8.8.8"]),
        rule("ask", domain_matches=["ask.test"]),
        rule("deny", url_matches=["https://url.test/secret*"]),
        rule("deny", domain_matches=["*"]),
        rule("deny"),
    ]
    check(
        world,
        policy_of(*rules, default="deny", tool="fetch") | walls(allowed=["*.test"]),
        deny=to("a.evil.test:22", "unlisted.example") + resolved("a.test", "8.8.8.8"),
        allow=to("ok.evil.test", "ask.test", "url.test", "other.test"),
    )


def test_a_later_file_moves_an_entry_however_it_is_spelt(world):
    world.policy(walls(allowed=["127.0.0.1:80", "bücher.test", "10.1.2.3/8"]), "base.yml")
    later = walls(denied=["[::1]:80", "XN--BCHER-KVA.test.", "::ffff:10.0.0.0/104"]) | {"include": ["base.yml"]}
    check(world, later, deny=to("localhost:80", "bücher.test", "10.0.0.1"))
    assert json.loads(world.polc("--print", "--json", status=0).stdout)["network"]["allowed"] == []


@pytest.mark.parametrize(
    "entry, message",
    [("3000", "localhost:3000"), (".a.test", '"*.a.test"'), ("010.0.0.1", "8.0.0.1"), ("a*.test", "must be a host name")]
    + [("[10.0.0.1]:80", "must be a host name"), ("\ufffd.test", "must be a host name")],
)
def test_a_doubtful_entry_is_explained(world, entry, message):
    world.policy(walls(allowed=[entry]))
    assert message in world.polc("--print", status=1).stderr


@pytest.mark.parametrize(
    "lists, url",
    [({"allowed": []}, "http://A.test/x"), ({"allowed": [], "denied": ["a.test"]}, "a.test"), ({}, "http://[fd00::1]:81")],
)
def test_the_advice_of_explain_url_allows_just_that(world, lists, url):
    world.policy(walls(**lists), "base.yml")
    before = world.decision(*to("other.test"), "base.yml")
    text = world.polc("base.yml", "--explain-url", url, status=0).stdout
    assert text.startswith("deny: ")
    world.policy("include: [base.yml]\n" + text.splitlines()[-1].strip())
    answer = json.loads(world.polc("--explain-url", url, "--json", status=0).stdout)
    assert (answer["decision"], answer["source"], answer["entry"]) == ("allow", ".stonewall.yml:2", answer["host"])
    assert world.decision(*to("other.test")) == before


def test_a_policy_can_test_its_network(world):
    tests = [
        {"tool": "connect", "params": {"url": "a.test"}, "expect": "allow"},
        {"tool": "connect", "params": {"url": "a.test", "address": "10.0.0.1"}, "expect": "deny"},
    ]
    world.policy(walls(allowed=["a.test"]) | {"tests": tests})
    assert world.polc("--test", status=0).stdout == "2 passed, 0 failed\n"
