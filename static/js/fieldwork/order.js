// An order from one task's menu. Each change leaves it within the menu's rules, apart from a section's minimum.

export class Order {
  /** By item. Those that are not ordered are not here. */
  quantities = new Map();

  constructor(rules, offers) {
    this.rules = rules;
    this.items = new Map(rules.items.map((each) => [each.item, each]));
    this.prices = new Map(offers.map(({ item, price }) => [item, price]));
  }

  count = (item) => this.quantities.get(item) ?? 0;
  #held = (items) => items.filter(this.count);
  #meets = (options) => !options.length || options.some(this.count);
  #limitOf = (item) => this.rules.sections.find(({ picks }) => picks.includes(item));

  /** In a section of one pick, a new pick replaces the old. A fuller section must be given room first. */
  allows(item) {
    if (this.count(item)) return true;
    const limit = this.#limitOf(item);
    const isFull = limit?.maximum > 1 && this.#held(limit.picks).length >= limit.maximum;
    return !isFull && this.#meets(this.items.get(item).needs_one_of);
  }

  /** Returns the other items that had to go. */
  set(item, quantity) {
    const others = [...this.quantities.keys()].filter((each) => each !== item);
    if (quantity) {
      const limit = this.#limitOf(item);
      const replaced = [...this.items.get(item).never_with, ...(limit?.maximum === 1 ? limit.picks : [])];
      for (const other of replaced) this.quantities.delete(other);
      this.quantities.set(item, quantity);
    } else this.quantities.delete(item);
    const stranded = () => [...this.quantities.keys()].find((each) => !this.#meets(this.items.get(each).needs_one_of));
    while (stranded()) this.quantities.delete(stranded());
    return others.filter((each) => !this.count(each));
  }

  minimumOf = ({ minimum, picks }) => Math.min(minimum, picks.filter((item) => this.prices.has(item)).length);

  /** The first section with too few picks. */
  get shortSection() {
    const isShort = (each) =>
      this.#meets(each.binds_with_one_of) && this.#held(each.picks).length < this.minimumOf(each);
    return this.rules.sections.find(isShort);
  }

  #spentOn = (items) => this.#held(items).reduce((sum, item) => sum + this.count(item) * this.prices.get(item), 0);

  earns = ({ discount, counted }) => counted.reduce((sum, item) => sum + this.count(item), 0) >= discount.at_least;

  get fullPrice() {
    return this.#spentOn([...this.quantities.keys()]);
  }

  /** As `Menu.order_prices` works it out. */
  get total() {
    const rates = new Map();
    for (const { discount, reduced } of this.rules.discounts.filter(this.earns)) {
      const rate = discount.percent / 100 + discount.amount / (this.#spentOn(reduced) || Infinity);
      for (const item of reduced) rates.set(item, (rates.get(item) ?? 0) + rate);
    }
    const paid = (item) => this.#spentOn([item]) * (1 - Math.min(rates.get(item) ?? 0, 1));
    return [...this.quantities.keys()].reduce((sum, item) => sum + paid(item), 0);
  }
}
