// Where things lie on a table of a given size. All lengths are in CSS pixels.

export const COLUMNS = 7;
const MARGIN = 8;
const NUMBER_HEIGHT = 18;
const FINGER = 30; // a strip that is easy to tap
const READABLE = 20; // below this strip, the end card gives up its height instead

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Layout {
  constructor(width, height) {
    this.height = height;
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

  /** The columns that a card with its left edge at `x` overlaps, the nearest first. */
  columnsUnder(x) {
    const distance = (column) => Math.abs(this.columnX(column) - x);
    return [...Array(COLUMNS).keys()]
      .filter((column) => distance(column) < this.cardWidth)
      .sort((a, b) => distance(a) - distance(b));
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

  /** Where the King of a suit stands in the fan that celebrates a win. */
  fan(suit) {
    const lean = suit - 1.5;
    const x = this.columnX(3) + lean * this.cardWidth * 1.25 - this.cardWidth * 0.15;
    const y = this.top + this.cardHeight * (0.35 - 0.09 * lean + 0.07 * lean * lean);
    return { x, y, scale: 1.3, angle: lean * 9 };
  }

  /** The places of a column's cards. To fit, backs close up, then faces, then the end card. */
  column(column, backs, faces) {
    const bottom = this.height - MARGIN / 2;
    const covered = Math.max(faces - 1, 1);
    const spare = bottom - this.top - this.cardHeight - covered * this.strip;
    const back = clamp(spare / Math.max(backs, 1), this.compact ? 5 : 7, this.strip * 0.42);
    const room = bottom - this.top - backs * back;
    const squeezed = Math.min(READABLE, (room - this.strip) / covered);
    const strip = Math.min(this.strip, Math.max((room - this.cardHeight) / covered, squeezed));
    return Array.from({ length: backs + faces }, (_, depth) => {
      const y = Math.floor(
        this.top + Math.min(depth, backs) * back + Math.max(depth - backs, 0) * strip,
      );
      const height = Math.min(this.cardHeight, bottom - y);
      return {
        x: this.columnX(column),
        y,
        height,
        strip: depth < backs + faces - 1 ? strip : this.strip,
      };
    });
  }
}
