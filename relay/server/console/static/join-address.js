// Reading an invitation from the address, which a chat or a mail may have escaped or added to.

export const JOIN_PATH = "/rooms/join";

// Byte by byte, because decodeURIComponent throws on a stray % and a token is ASCII anyway.
const unescaped = (text) =>
  text.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));

/** The different whole tokens in an address, or null if it does not try to give one. */
export function tokensIn({ pathname, hash }) {
  const bytes = Uint8Array.from(unescaped(pathname + hash), (each) => each.charCodeAt(0));
  const text = new TextDecoder().decode(bytes).replace(/\p{Cf}|\\(?=[-_#=])/gu, "");
  const given = [...text.matchAll(/[#&]invite=([\w-]*)/gi)].map((found) => found[1]);
  if (!given.length && pathname === JOIN_PATH) return null;
  return [...new Set(given.filter((token) => token.length >= 43 && token.length <= 128))];
}
