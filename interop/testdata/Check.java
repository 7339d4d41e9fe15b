import com.google.gson.Gson;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.hadoop.hive.ql.io.sarg.PredicateLeaf;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgument;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgumentFactory;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;

/** Runs a JSON list of jobs with Apache's Java ORC, 1.5 or 2, and writes each one's results to a file. */
public class Check {
  static class Job {
    /** The file to read, and where its rows go, one a line. */
    String path, rows;
    /** If set, path is first written anew from another file. */
    Copy copy;
    /** If not null, the first column numbers the rows, and those that each filter keeps go to kept. */
    Filter[] filters;
    String kept;
  }

  static class Copy {
    String from, codec, version, zone;
    int stride, stripeSize, blockSize;
    boolean proleptic, dictionary;
  }

  static class Filter {
    String column, op, type, literal;
  }

  static final Configuration CONF = new Configuration(false);
  static final RawLocalFileSystem FS = new RawLocalFileSystem();

  public static void main(String[] args) throws IOException {
    FS.initialize(java.net.URI.create("file:///"), CONF);
    CONF.setBoolean("orc.proleptic.gregorian", true);
    for (Job job : new Gson().fromJson(Files.readString(Paths.get(args[0])), Job[].class)) {
      try (Writer out = Files.newBufferedWriter(Paths.get(job.rows))) {
        try {
          run(job, out);
        } catch (IOException | RuntimeException e) {
          out.write("failed: ");
          e.printStackTrace(new PrintWriter(out));
        }
      }
    }
  }

  static Reader open(String path) throws IOException {
    return OrcFile.createReader(new Path(path), OrcFile.readerOptions(CONF).filesystem(FS));
  }

  static void run(Job job, Writer out) throws IOException {
    if (job.copy != null) {
      copy(job.copy, job.path);
    }
    Reader reader = open(job.path);
    List<String> all = new ArrayList<>();
    VectorizedRowBatch batch = reader.getSchema().createRowBatch();
    try (RecordReader rows = reader.rows()) {
      while (rows.nextBatch(batch)) {
        for (int i = 0; i < batch.size; i++) {
          String row = Spelling.row(reader.getSchema(), batch, i);
          out.append(row).append('\n');
          if (job.filters != null) {
            all.add(row);
          }
        }
      }
    }
    if (job.filters != null) {
      seek(reader, all);
      List<List<Long>> kept = new ArrayList<>();
      for (Filter filter : job.filters) {
        kept.add(filter(reader, filter, all));
      }
      Files.writeString(Paths.get(job.kept), new Gson().toJson(kept));
    }
  }

  /** Jumps backwards to the start of row groups, which tries the positions in the index. */
  static void seek(Reader reader, List<String> all) throws IOException {
    VectorizedRowBatch batch = reader.getSchema().createRowBatch(20);
    int stride = reader.getRowIndexStride();
    // Without a filter, ORC 2.3 fails to seek in any file that has a bloom filter.
    SearchArgument everyRow = SearchArgumentFactory.newBuilder().startNot().isNull("id", PredicateLeaf.Type.LONG).end().build();
    try (RecordReader rows = reader.rows(reader.options().searchArgument(everyRow, new String[0]))) {
      for (int s = reader.getStripes().size() - 1, end = all.size(); s >= 0; s--) {
        int start = end - (int) reader.getStripes().get(s).getNumberOfRows();
        for (int row = start + (end - start - 1) / stride * stride; row >= start; row -= stride) {
          rows.seekToRow(row);
          rows.nextBatch(batch);
          for (int i = 0; i < Math.max(1, batch.size); i++) {
            expect(all.get(row + i), Spelling.row(reader.getSchema(), batch, i), "after a seek to " + row);
          }
        }
        end = start;
      }
    }
  }

  /** Returns the rows that the reader does not skip, as pairs of a first and an end. */
  static List<Long> filter(Reader reader, Filter filter, List<String> all) throws IOException {
    TypeDescription schema = reader.getSchema();
    VectorizedRowBatch batch = schema.createRowBatch();
    List<Long> ranges = new ArrayList<>();
    try (RecordReader rows = reader.rows(reader.options().searchArgument(argument(filter), new String[0]))) {
      while (rows.nextBatch(batch)) {
        long first = ((LongColumnVector) batch.cols[0]).vector[0];
        for (int i : new int[] {0, batch.size - 1}) {
          expect(all.get((int) first + i), Spelling.row(schema, batch, i), "after a skip");
        }
        ranges.add(first);
        ranges.add(first + batch.size);
      }
    }
    return ranges;
  }

  static void expect(String want, String got, String when) {
    if (!want.equals(got)) {
      throw new IllegalStateException(when + ", read " + got + " for " + want);
    }
  }

  static SearchArgument argument(Filter f) {
    PredicateLeaf.Type type = PredicateLeaf.Type.valueOf(f.type);
    SearchArgument.Builder b = SearchArgumentFactory.newBuilder().startAnd();
    Object value = f.op.startsWith("IS") ? null : literal(type, f.literal);
    return (switch (f.op) {
      case "=" -> b.equals(f.column, type, value);
      case "<" -> b.lessThan(f.column, type, value);
      case "<=" -> b.lessThanEquals(f.column, type, value);
      case ">" -> b.startNot().lessThanEquals(f.column, type, value).end();
      case ">=" -> b.startNot().lessThan(f.column, type, value).end();
      case "IS NULL" -> b.isNull(f.column, type);
      case "IS NOT NULL" -> b.startNot().isNull(f.column, type).end();
      default -> throw new IllegalArgumentException(f.op);
    }).end().build();
  }

  static Object literal(PredicateLeaf.Type type, String text) {
    String[] parts = text.split(":");
    switch (type) {
      case BOOLEAN:
        return Boolean.valueOf(text);
      case LONG:
        return Long.valueOf(text);
      case FLOAT:
        return text.equals("NaN") ? Double.NaN : Double.longBitsToDouble(Long.parseUnsignedLong(text, 16));
      case DATE:
        return java.sql.Date.valueOf(LocalDate.ofEpochDay(Long.parseLong(text)));
      case DECIMAL:
        return new HiveDecimalWritable(
            new BigDecimal(new BigInteger(parts[0]), Integer.parseInt(parts[1])).toPlainString());
      case TIMESTAMP:
        Timestamp time = new Timestamp(Long.parseLong(parts[0]) * 1000);
        time.setNanos(Integer.parseInt(parts[1]));
        return time;
      default:
        return new String(Base64.getDecoder().decode(text), java.nio.charset.StandardCharsets.UTF_8);
    }
  }

  static void copy(Copy copy, String to) throws IOException {
    Reader reader = open(copy.from);
    List<VectorizedRowBatch> batches = new ArrayList<>();
    try (RecordReader rows = reader.rows()) {
      for (VectorizedRowBatch batch; rows.nextBatch(batch = reader.getSchema().createRowBatch()); ) {
        batches.add(batch);
      }
    }
    Configuration conf = new Configuration(CONF);
    conf.setDouble("orc.dictionary.key.threshold", copy.dictionary ? 1 : 0);
    conf.setInt("orc.rows.between.memory.checks", 100);
    TimeZone.setDefault(TimeZone.getTimeZone(copy.zone));
    try (org.apache.orc.Writer writer = OrcFile.createWriter(new Path(to), OrcFile.writerOptions(conf)
        .fileSystem(FS).setSchema(reader.getSchema()).setProlepticGregorian(copy.proleptic)
        .compress(CompressionKind.valueOf(copy.codec)).version(OrcFile.Version.byName(copy.version))
        .rowIndexStride(copy.stride).stripeSize(copy.stripeSize).bufferSize(copy.blockSize).enforceBufferSize()
        .encodingStrategy(copy.dictionary ? OrcFile.EncodingStrategy.COMPRESSION : OrcFile.EncodingStrategy.SPEED))) {
      for (VectorizedRowBatch batch : batches) {
        writer.addRowBatch(batch);
      }
    } finally {
      TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    }
  }
}
