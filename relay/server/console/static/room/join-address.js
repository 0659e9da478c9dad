// Reading a link's secret from the address, which a chat or a mail may have escaped or added to.

export const JOIN_PATH = "/rooms/join";

// Byte by byte, because decodeURIComponent throws on a stray % and a token is ASCII anyway.
/** @param {string} text */
const unescaped = (text) =>
  text.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));

/** @param {Location} address */
export function addressText({ pathname, hash }) {
  const bytes = Uint8Array.from(unescaped(pathname + hash), (each) => each.charCodeAt(0));
  return new TextDecoder().decode(bytes).replace(/\p{Cf}|\\(?=[-_#=])/gu, "");
}

/** What follows the token if the relay made its own certificate. A command needs it, and a browser does not. */
export const fingerprintIn = (/** @type {Location} */ address) =>
  addressText(address).match(/\.sha256-[0-9a-f]*/i)?.[0] ?? "";

/** The different whole tokens in an address, or null if it does not try to give one. @param {Location} address */
export function tokensIn(address) {
  const given = [...addressText(address).matchAll(/[#&]invite=([\w-]*)/gi)].map((found) => found[1]);
  if (!given.length && address.pathname === JOIN_PATH) return null;
  return [...new Set(given.filter((token) => token.length >= 43 && token.length <= 128))];
}
