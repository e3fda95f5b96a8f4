// Plays a learner, in a browser that no driver controls. The tab that it opens really hides this one.
const wait = seconds => new Promise(done => setTimeout(done, 1000 * seconds));
const next = (target, type) => new Promise(done => target.addEventListener(type, done, {once: true}));
const video = document.querySelector("video");
async function until(type, slide) {
  const isIt = event => event.type == type && event.slide == slide;
  while (!Object.values(localStorage).map(JSON.parse).some(isIt)) await wait(0.05);
}
async function turnTo(key) {
  document.querySelectorAll("section").forEach(s => s.hidden = s.dataset.masterySlide != key);
  await until("slide", key);
}
await until("slide", "s1");
await turnTo("s2");
video.playbackRate = 1 / 16; // or it could end before a busy machine gets to pause it
await video.play();
await next(video, "timeupdate");
video.currentTime = 6;
await until("seek", "s2");
video.pause();
await until("pause", "s2");
const other = open("about:blank");
await next(document, "visibilitychange");
other.close();
await next(document, "visibilitychange");
await turnTo("s3");
location = "/away/";
