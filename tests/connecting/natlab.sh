#!/bin/bash
# Two homes and a small internet, in network namespaces with no link to this machine's network.
#
#   [DELAY=ms] [LOSS=percent] natlab.sh KIND_A KIND_B COMMAND...
#
# Runs COMMAND as root with $LAB set. `ip netns exec $LAB-NAME ...` reaches these machines:
#   net     the internet, with the address 198.51.100.1 for a relay
#   a, a2   two machines in home A (192.168.1.2 and .3; the public address is 198.51.100.11)
#   b, b2   two machines in home B (192.168.2.2 and .3; 198.51.100.12)
# KIND is the home's way out:
#   cone       keeps the source port, and admits only answers (a port-restricted cone)
#   symmetric  a random port for each destination
#   cgnat      a cone router behind a carrier's cone that renumbers the ports
#   cgnat-sym  a cone router behind a carrier's symmetric NAT
#   leaky      a cone router that accepts stray packets for itself; without DELAY, punching fails
#   no-udp     lets only TCP out
#   proxied    lets nothing out; the router itself (ra or rb) can run a proxy
#   public     no NAT and no firewall (the machines are 203.0.113.18 and .19, or .34 and .35)
#   upnp       a cone router that runs miniupnpd (its public address is 11.0.0.1 or .2)
#   upnp-cgnat the same router behind a carrier's
# Needs iproute2 and nftables, and miniupnpd-nftables for UPnP. DELAY and LOSS apply each way on
# each home's line. DELAY needs vde-switch and vde-wirefilter.
set -euo pipefail
export LAB=natlab$$
made=() scratch=$(mktemp -d)

clean() {
    trap '' HUP INT PIPE TERM
    for name in "${made[@]}"; do
        ip netns pids "$LAB-$name" | xargs -r kill -9 2>/dev/null || true
        ip netns delete "$LAB-$name"
    done
    rm -rf "$scratch"
}
trap clean EXIT
trap 'exit 130' HUP INT PIPE TERM

on() { ip netns exec "$LAB-$1" "${@:2}"; }

bridge() { on "$1" ip link add "$2" up type bridge; }

machine() { # NAME
    ip netns add "$LAB-$1" && made+=("$1")
    on "$1" ip link set lo up
}

router() { # NAME, and its address on the inside
    machine "$1" && bridge "$1" lan
    on "$1" ip address add "$2" broadcast + dev lan
    on "$1" sysctl -qw net.ipv4.ip_forward=1
}

plug() { # NAME, the router above it, its address, its gateway
    on "$1" ip link add wan up type veth peer name "to-$1" netns "$LAB-$2"
    on "$2" ip link set "to-$1" master lan up
    on "$1" ip address add "$3" broadcast + dev wan
    on "$1" ip route add default via "$4"
}

nat() { # NAME, the translation, the fate of stray packets, a rule for outgoing ones
    # Linux tracks a stray packet that the router accepts. That entry holds the port, so our own
    # packet to its sender leaves from another one. A dropped packet leaves no entry.
    on "$1" nft -f - <<RULES
table inet home {
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
    chain in { type nat hook prerouting priority dstnat; jump prerouting_miniupnpd; }
    chain out { type nat hook postrouting priority srcnat; oifname wan $2; }
    chain self { type filter hook input priority filter; iifname wan ct state new ${3:-drop}; }
    chain through {
        type filter hook forward priority filter; policy drop;
        ${4:-}
        jump miniupnpd
        iifname lan accept
        ct state established,related accept
    }
}
RULES
}

slow() { # the link into the internet to delay
    bridge net "via-$1"
    for end in near far; do on net ip tuntap add "$end-$1" mode tap; done
    on net ip link set "to-$1" master "via-$1"
    on net ip link set "near-$1" master "via-$1" up
    on net ip link set "far-$1" master lan up
    on net vde_switch --daemon --hub --tap "near-$1" --sock "$scratch/$1"
    on net setsid -f sh -c "sleep infinity | wirefilter -v $scratch/$1:tap://far-$1 -d $DELAY"
} </dev/null >/dev/null 2>&1

lossy() { # the router at the internet's end of the line
    on "$1" nft -f - <<RULES
table ip line {
    chain lose { type filter hook forward priority -10; numgen random mod 100 < $LOSS drop; }
}
RULES
}

upnp() { # the router
    cat >"$scratch/$1.conf" <<SETTINGS
ext_ifname=wan
listening_ip=lan
secure_mode=yes
uuid=6e617473-796e-6300-0000-000000000001
upnp_table_name=home
upnp_nat_table_name=home
upnp_forward_chain=miniupnpd
upnp_nat_chain=prerouting_miniupnpd
upnp_nat_postrouting_chain=postrouting_miniupnpd
SETTINGS
    on "$1" miniupnpd -f "$scratch/$1.conf" -P "$scratch/$1.pid"
} </dev/null >/dev/null 2>&1

home() { # a or b, 1 or 2, KIND
    local edge=r$1 outside=198.51.100.1$2 prefix=192.168.$2 first=0 bits=24
    [ "$3" != public ] || prefix=203.0.113 first=$((16 * $2)) bits=28
    router "r$1" "$prefix.$((first + 1))/$bits"
    machine "$1" && plug "$1" "r$1" "$prefix.$((first + 2))/$bits" "$prefix.$((first + 1))"
    machine "${1}2" && plug "${1}2" "r$1" "$prefix.$((first + 3))/$bits" "$prefix.$((first + 1))"
    if [[ $3 == *cgnat* ]]; then
        edge=c$1
        router "$edge" 100.64.0.1/24 && plug "r$1" "$edge" 100.64.0.2/24 100.64.0.1
        nat "r$1" masquerade
    fi
    plug "$edge" net "$outside/24" 198.51.100.1
    case $3 in
    cone) nat "$edge" masquerade ;;
    upnp)
        # miniupnpd maps no ports on an address that is reserved for examples, as the others are.
        on "$edge" ip address flush dev wan
        on "$edge" ip address add "11.0.0.$2/32" dev wan
        on "$edge" ip route add default via 198.51.100.1 dev wan onlink
        on net ip route add "11.0.0.$2" dev lan
        nat "$edge" masquerade
        ;;
    cgnat | upnp-cgnat) nat "$edge" "meta l4proto { udp, tcp } masquerade to :10000-19999" ;;
    symmetric | cgnat-sym) nat "$edge" "masquerade fully-random" ;;
    leaky) nat "$edge" masquerade accept ;;
    no-udp) nat "$edge" masquerade drop "meta l4proto udp drop" ;;
    proxied) nat "$edge" masquerade drop drop ;;
    public) on net ip route add "$prefix.$first/$bits" via "$outside" ;;
    *) echo "Unknown kind of home: $3" >&2 && exit 2 ;;
    esac
    [[ $3 != upnp* ]] || upnp "r$1"
    [ -z "${LOSS:-}" ] || lossy "$edge"
    [ -z "${DELAY:-}" ] || slow "$edge"
}

router net 198.51.100.1/24
# Packets to unknown addresses must vanish, as on the internet. With no route, or a blackhole
# route, sending fails instead.
bridge net void
on net ip link set void arp off
on net ip route add default dev void
home a 1 "$1"
home b 2 "$2"
"${@:3}"
