import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CountDownLatch;
import org.agrona.concurrent.SigInt;

/** A program runs until Ctrl-C or the end of its input, so it cannot outlive whoever started it. */
final class Lifetime {
    private final CountDownLatch over = new CountDownLatch(1);

    Lifetime() {
        SigInt.register(over::countDown);
        Thread reader = new Thread(this::readInput, "input");
        reader.setDaemon(true);
        reader.start();
    }

    boolean goesOn() {
        return over.getCount() > 0;
    }

    void await() throws InterruptedException {
        over.await();
    }

    private void readInput() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException error) {
            System.err.println("cannot read the input: " + error.getMessage());
        }
        over.countDown();
    }
}
