// Numbers as a study's currency and locale write them.

const AMOUNT =
  /^([+-]?)\s*(?:[a-z]{0,2}\p{Sc}|[a-z]{3}|kr\.?|zł)?\s*([+-]?)([\d.,' ]*\d)(?:[.,]-?)?\s*(?:\p{Sc}|kr\.?|zł|[a-z]{3})?$/iu;
const WITH_POINT = /^([1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.(\d+))?$/;
const WITH_COMMA = /^([1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,(\d+))?$/;

function read(digits, pattern) {
  const parts = pattern.exec(digits);
  return parts && Number(`${parts[1].replace(/\D/g, "") || 0}.${parts[2] ?? 0}`);
}

/** Each writer takes a number and, as a second argument, whether to sign it as a change. */
export function numberFormat({ currency, locale }) {
  function writer(options, factor = 1, unit = "") {
    const [plain, signed] = ["negative", "exceptZero"].map(
      (signDisplay) => new Intl.NumberFormat(locale, { ...options, signDisplay }),
    );
    return (value, isChange) => (isChange === true ? signed : plain).format(value * factor).replace("-", "−") + unit;
  }
  const places = (least, most = least) => ({ minimumFractionDigits: least, maximumFractionDigits: most });
  const inCurrency = { style: "currency", currency };
  const cents = new Intl.NumberFormat(locale, inCurrency).resolvedOptions().maximumFractionDigits;
  const hasComma = new Intl.NumberFormat(locale).format(0.5).includes(",");
  const [coarse, fine] = [writer(places(1), 100), writer(places(2), 100)];
  const barePoints = (share, isChange) => (Math.abs(share) < 0.00095 ? fine : coarse)(share, isChange);

  /** A typed or pasted amount, or NaN. The locale only settles an ambiguity: 1,60 is 1.6 everywhere. */
  function parse(text) {
    const parts = AMOUNT.exec(text.normalize("NFKC").replace("−", "-").replaceAll("’", "'").trim());
    const code = text.match(/[a-z]{3}/i)?.[0].toUpperCase();
    if (!parts || (parts[1] && parts[2]) || (code && code !== currency)) return NaN;
    const [point, comma] = [read(parts[3], WITH_POINT), read(parts[3], WITH_COMMA)];
    const value = (hasComma ? (comma ?? point) : (point ?? comma)) ?? NaN;
    return (parts[1] || parts[2]) === "-" && value ? -value : value;
  }
  /** A number that is no money, so that a currency makes it NaN. */
  const parseNumber = (text) => (/[\p{Sc}\p{L}]/u.test(text) ? NaN : parse(text));

  return {
    price: writer({ ...inCurrency, ...places(cents, 4) }),
    money: writer({ ...inCurrency, ...places(cents) }),
    wholeMoney: writer({ ...inCurrency, ...places(0) }),
    amount: writer({ ...places(cents, 6), useGrouping: false }),
    plain: writer({ ...places(0, 6), useGrouping: false }),
    count: writer(places(0)),
    tenths: writer(places(1)),
    decimal: writer(places(2)),
    percent: writer({ style: "percent", ...places(1) }),
    wholePercent: writer({ style: "percent", ...places(0, 1) }),
    thousandths: writer(places(3)),
    points: (share, isChange) => `${barePoints(share, isChange)} pts`,
    barePoints,

    hasCents: cents > 0,
    parse,
    parseNumber,
    /** As a number of per cent, with or without its sign. */
    parsePercent: (text) => parseNumber(text.replace(/\s*[%％]\s*$/, "")),
  };
}

export const segmentText = (segment) =>
  Object.entries(segment)
    .map(([name, groups]) => `${name}: ${[groups].flat().join(", ")}`)
    .join("; ");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
