import java.math.RoundingMode;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MultiValuedColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.UnionColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.TypeDescription;

/** Spells rows as the Go function vectortest.Rows does. */
class Spelling {
  private final StringBuilder out = new StringBuilder();

  static String row(TypeDescription schema, VectorizedRowBatch batch, int row) {
    Spelling s = new Spelling();
    boolean struct = schema.getCategory() == TypeDescription.Category.STRUCT;
    s.tuple(struct ? schema.getChildren() : List.of(schema), row, batch.cols);
    return s.out.toString();
  }

  private void tuple(List<TypeDescription> types, int row, ColumnVector... columns) {
    out.append('(');
    for (int i = 0; i < types.size(); i++) {
      out.append(i > 0 ? "," : "");
      value(types.get(i), columns[i], row);
    }
    out.append(')');
  }

  private void value(TypeDescription type, ColumnVector column, int at) {
    int row = column.isRepeating ? 0 : at;
    if (!column.noNulls && column.isNull[row]) {
      out.append("null");
    } else if (column instanceof LongColumnVector c) {
      out.append(type.getCategory() == TypeDescription.Category.BOOLEAN ? (Object) (c.vector[row] != 0) : c.vector[row]);
    } else if (column instanceof DoubleColumnVector c) {
      out.append(Double.isNaN(c.vector[row]) ? "NaN" : Long.toHexString(Double.doubleToLongBits(c.vector[row])));
    } else if (column instanceof DecimalColumnVector c) {
      out.append(c.vector[row].getHiveDecimal().bigDecimalValue().setScale(type.getScale(), RoundingMode.HALF_UP).unscaledValue());
    } else if (column instanceof TimestampColumnVector c) {
      out.append(Math.floorDiv(c.time[row], 1000)).append(':').append(c.nanos[row]);
    } else if (column instanceof BytesColumnVector c) {
      bytes(type, c.vector[row], c.start[row], c.length[row]);
    } else if (column instanceof StructColumnVector c) {
      tuple(type.getChildren(), row, c.fields);
    } else if (column instanceof UnionColumnVector c) {
      out.append('<').append(c.tags[row]).append(',');
      value(type.getChildren().get(c.tags[row]), c.fields[c.tags[row]], row);
      out.append('>');
    } else {
      elements(type, (MultiValuedColumnVector) column, row);
    }
  }

  private void elements(TypeDescription type, MultiValuedColumnVector column, int row) {
    out.append('[');
    for (int i = 0; i < column.lengths[row]; i++) {
      int element = (int) column.offsets[row] + i;
      out.append(i > 0 ? "," : "");
      if (column instanceof MapColumnVector map) {
        tuple(type.getChildren(), element, map.keys, map.values);
      } else {
        value(type.getChildren().get(0), ((ListColumnVector) column).child, element);
      }
    }
    out.append(']');
  }

  private void bytes(TypeDescription type, byte[] bytes, int start, int length) {
    int codePoints = 0;
    out.append('"');
    for (int i = start; i < start + length; i++) {
      int b = bytes[i] & 0xff;
      codePoints += (b & 0xc0) == 0x80 ? 0 : 1;
      if (b < 0x20 || b > 0x7e || b == '%' || b == '"') {
        out.append('%').append(Character.forDigit(b >> 4, 16)).append(Character.forDigit(b & 15, 16));
      } else {
        out.append((char) b);
      }
    }
    if (type.getCategory() == TypeDescription.Category.CHAR) { // the reader strips the padding
      out.append(" ".repeat(type.getMaxLength() - codePoints));
    }
    out.append('"');
  }
}
