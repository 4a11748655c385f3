/**
 * The host to pass to a server's `listen`. Binding `::` takes both IPv6 and IPv4, but fails on a kernel without IPv6.
 * Given no host, Node tries `::` and then `0.0.0.0`, so one setting suits every machine and pod.
 */
export function listenHost(address: string): string {
  return address === "::" ? "" : address;
}
