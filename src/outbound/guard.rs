//! Guards against server-side request forgery, by deciding which addresses may be reached. It is the HTTP client's DNS
//! resolver, so the addresses that it checks are those that are connected to.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::error::{Error, ErrorKind, Result};

/// A submission waits no longer than this for DNS.
const VET_TIMEOUT: Duration = Duration::from_secs(2);

/// What IANA's special-purpose registries mark as not globally reachable, with multicast and the IPv6 tunnels.
/// Of IPv6, only 2000::/3 is public to begin with.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
     192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20"
        .split_whitespace()
        .map(|range| range.parse().expect("a CIDR range"))
        .collect()
});

#[derive(Clone)]
pub struct Guard {
    hosts: Arc<[String]>,
    ranges: Arc<[IpNet]>,
}

impl Guard {
    pub fn new(allow: &[String]) -> Result<Self> {
        let (mut hosts, mut ranges) = (Vec::new(), Vec::new());
        for entry in allow {
            if let Ok(range) = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
                ranges.push(range);
            } else if let Ok(Host::Domain(host)) = Host::parse(entry)
                && !host.contains('*')
            {
                hosts.push(host.trim_end_matches('.').to_owned());
            } else {
                return Err(Error::invalid(format_args!(
                    "outbound.allow: {entry:?} is not a host, an address or a CIDR range (give no scheme, port or *)"
                )));
            }
        }
        Ok(Self { hosts: hosts.into(), ranges: ranges.into() })
    }

    /// Checks a URL's scheme, and its host if that is an IP address, which would never pass through the resolver.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        check_scheme(url)?;
        let address = match url.host() {
            Some(Host::Ipv4(address)) => IpAddr::V4(address),
            Some(Host::Ipv6(address)) => IpAddr::V6(address),
            _ => return Ok(()),
        };
        self.permitted(&address.to_string(), vec![address]).map(drop)
    }

    /// Checks a URL when it is submitted. A name that does not resolve passes, since DNS may only be down for now.
    pub async fn vet(&self, url: &Url) -> Result<()> {
        self.check_url(url)?;
        let Some(host) = url.domain() else { return Ok(()) };
        match tokio::time::timeout(VET_TIMEOUT, self.look_up(host)).await {
            Ok(Err(refusal)) if refusal.kind() == ErrorKind::Invalid => Err(refusal),
            _ => Ok(()),
        }
    }

    async fn look_up(&self, host: &str) -> Result<Vec<IpAddr>> {
        let found = tokio::net::lookup_host((host, 0)).await;
        let found = found.map_err(|error| Error::unavailable(format_args!("{host}: {error}")))?;
        self.permitted(host, found.map(|address| address.ip()).collect())
    }

    /// Those of a host's addresses that may be reached, or a refusal if none may.
    fn permitted(&self, host: &str, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>> {
        if !self.hosts.iter().any(|allowed| allowed == host.trim_end_matches('.')) {
            addresses.retain(|&address| {
                let address = destination(address);
                let within = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address));
                within(&self.ranges) || !within(&NOT_PUBLIC)
            });
        }
        if addresses.is_empty() {
            return Err(Error::invalid(format_args!(
                "{host} is a private or loopback address: the operator must list it in outbound.allow \
                 (CARTOUCHE_OUTBOUND_ALLOW)"
            )));
        }
        Ok(addresses)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let addresses = guard.look_up(name.as_str()).await?;
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

pub fn check_scheme(url: &Url) -> Result<()> {
    match url.scheme() {
        "http" | "https" => Ok(()),
        _ => Err(Error::invalid("only http and https URLs are taken")),
    }
}

/// The IPv4 address that a mapped or NAT64 (RFC 6052) address stands for; any other as it is.
fn destination(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from(v6.to_bits() as u32).into()
        }
        other => other.to_canonical(),
    }
}

#[cfg(test)]
mod tests {
    //! These only ask the guard's opinion: nothing is resolved or connected to.

    use super::*;

    fn guard(allow: &[&str]) -> Guard {
        Guard::new(&allow.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
    }

    fn passes(guard: &Guard, host: &str) -> bool {
        guard.check_url(&Url::parse(&format!("http://{host}/")).unwrap()).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_however_they_are_spelt() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.31.255.255 192.168.0.1 \
                     169.254.169.254 100.100.100.200 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [::10.0.0.1] \
                     [64:ff9b::a00:1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] [fd00:ec2::254] [fe80::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(!passes(&guard(&[]), host), "{host}");
        }
    }

    #[test]
    fn public_addresses_pass_up_to_the_edges_of_the_private_ranges() {
        for host in
            "11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 [2a00::1] [64:ff9b::b00:1]".split(' ')
        {
            assert!(passes(&guard(&[]), host), "{host}");
        }
    }

    #[test]
    fn the_allow_list_opens_only_what_it_names() {
        let guard = guard(&["10.2.0.0/16", "192.168.1.7", "MAM.internal"]);
        assert!(passes(&guard, "10.2.9.9") && passes(&guard, "192.168.1.7") && passes(&guard, "[::ffff:10.2.0.1]"));
        assert!(!passes(&guard, "10.3.0.1") && !passes(&guard, "192.168.1.8"));
        let private = vec!["172.16.0.1".parse().unwrap()];
        assert!(guard.permitted("mam.internal.", private.clone()).is_ok());
        assert!(guard.permitted("other.mam.internal", private).unwrap_err().to_string().contains("outbound.allow"));
    }

    #[test]
    fn a_name_with_public_and_private_addresses_keeps_only_the_public_ones() {
        let [public, private] = ["11.0.0.1", "10.0.0.1"].map(|address| address.parse().unwrap());
        assert_eq!(guard(&[]).permitted("mixed.example", vec![private, public]).unwrap(), [public]);
    }

    #[test]
    fn an_entry_that_could_never_match_is_refused() {
        for entry in ["http://mam.internal", "mam.internal:8080", "*.internal", "10.0.0.0/33"] {
            assert!(Guard::new(&[entry.into()]).is_err(), "{entry}");
        }
    }
}
