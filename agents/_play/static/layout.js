// Where things lie on a table of a given size. All lengths are in CSS pixels.

export const COLUMNS = 7;
const MARGIN = 8;
const NUMBER_HEIGHT = 18;
const FINGER = 30; // a strip that is easy to tap
const ROOMY = 24; // a strip that can be tapped with some care
const READABLE = 20; // below this strip, the end card gives up its height instead
const THIN = 16; // below this strip, a card cannot be tapped with any certainty
const BLANK = 8; // below this strip, its rank cannot be made out
const CLOSED = 4; // the strip of a card that only shows that it is there

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Layout {
  constructor(width, height) {
    this.bottom = height - MARGIN / 2;
    const widest = (width - 4) / COLUMNS;
    this.cardWidth = Math.floor(Math.min(widest * (width < 520 ? 0.95 : 0.87), height / 6.2, 150));
    this.cardHeight = Math.round(this.cardWidth * 1.4);
    this.compact = this.cardWidth < 72;
    this.step = Math.min(widest, this.cardWidth * 1.25);
    this.left = (width - (COLUMNS - 1) * this.step - this.cardWidth) / 2;
    this.shelfScale = this.compact && height > width ? 0.7 : 0.6;
    this.top = Math.round(MARGIN + this.cardHeight * this.shelfScale + NUMBER_HEIGHT + 2);
    this.strip = Math.round(
      Math.max(this.cardWidth * 0.31, Math.min(FINGER, this.cardWidth * 0.55)),
    );
  }

  columnX(column) {
    return Math.round(this.left + column * this.step);
  }

  /** The column that a point lies in or is nearest to; none if it is above or beside them all. */
  columnsAt(x, y) {
    const column = Math.round((x - this.cardWidth / 2 - this.left) / this.step);
    return y >= this.top && column >= 0 && column < COLUMNS ? [column] : [];
  }

  gap(column) {
    return { x: this.columnX(column), y: this.top };
  }

  number(column) {
    return { x: this.columnX(column), y: this.top - NUMBER_HEIGHT };
  }

  stock(index) {
    return { x: this.left + index * this.cardWidth * 0.12, y: MARGIN, scale: this.shelfScale };
  }

  run(suit) {
    const width = this.cardWidth * this.shelfScale;
    const right = this.columnX(COLUMNS - 1) + this.cardWidth;
    return { x: right - width - (3 - suit) * width * 1.14, y: MARGIN, scale: this.shelfScale };
  }

  /** The middle of the free space between the stock and the runs. */
  wayBack() {
    const stockEnd = this.left + this.cardWidth * 1.4 * this.shelfScale;
    return { x: Math.round((stockEnd + this.run(0).x) / 2), y: MARGIN };
  }

  /** Where the King of a suit stands in the fan that celebrates a win. */
  fan(suit) {
    const lean = suit - 1.5;
    const x = this.columnX(3) + lean * this.cardWidth * 1.25 - this.cardWidth * 0.15;
    const y = this.top + this.cardHeight * (0.35 - 0.09 * lean + 0.07 * lean * lean);
    return { x, y, scale: 1.3, angle: lean * 9 };
  }

  /**
   * The places of a column's cards. `inner` says of each face whether it lies within a sequence,
   * where its neighbours tell what it is. To fit, the backs close up, then all faces as far as they
   * stay readable, then the end card, then the inner faces, and last the others.
   */
  column(column, backs, inner) {
    const covered = Math.max(inner.length - 1, 1);
    const spare = this.bottom - this.top - this.cardHeight - covered * this.strip;
    const back = clamp(spare / Math.max(backs, 1), this.compact ? 5 : 7, this.strip * 0.42);
    const room = this.bottom - this.top - backs * back;
    const rest = room - this.strip; // if only a strip of the end card shows
    const squeezed = Math.min(READABLE, rest / covered);
    const even = Math.min(this.strip, Math.max((room - this.cardHeight) / covered, squeezed));
    const inners = inner.filter(Boolean).length;
    let faces = inner.map(() => even);
    if (inners && even < Math.min(READABLE, this.strip)) {
      const [outers, roomy] = [covered - inners, Math.min(ROOMY, this.strip)];
      const closed = clamp((rest - outers * roomy) / inners, CLOSED, even);
      faces = inner.map((within) => (within ? closed : (rest - inners * closed) / outers));
    }
    return this.#pile(column, [...Array(backs).fill(back), ...faces]);
  }

  /** The places of so many face-up cards, when their column is spread over those beside it. */
  spread(column, faces) {
    const room = this.bottom - this.top;
    const fitting = Math.max(Math.floor(room / Math.max(this.strip, ROOMY)), 1);
    const piles = Math.min(Math.ceil(faces / fitting), COLUMNS);
    const rows = Math.ceil(faces / piles);
    const strip = Math.min(Math.max(this.strip, FINGER), room / rows);
    const first = Math.min(column, COLUMNS - piles);
    return Array.from({ length: piles }, (_, pile) =>
      this.#pile(first + pile, Array(clamp(faces - pile * rows, 0, rows)).fill(strip)),
    ).flat();
  }

  #pile(column, strips) {
    let next = this.top;
    return strips.map((own, depth) => {
      const y = Math.floor(next);
      const strip = depth < strips.length - 1 ? own : this.strip;
      const height = Math.min(this.cardHeight, this.bottom - y);
      next += own;
      return { x: this.columnX(column), y, height, strip, thin: strip < THIN, blank: strip < BLANK };
    });
  }
}
