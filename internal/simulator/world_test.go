package simulator

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// rolling returns each kind's objects for an image, with a quarter of the replicas as the budget.
func rolling(replicas int32, image string) map[string][]client.Object {
	meta, labels := metav1.ObjectMeta{Name: "web", Namespace: "default"}, map[string]string{"app": "web"}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
	ours, _ := v1alpha1.NewPodTemplate(template)
	quarter, selector := new(intstr.FromString("25%")), &metav1.LabelSelector{MatchLabels: labels}
	pace, replica := v1alpha1.Pace{Limits: v1alpha1.Limits{MaxUnavailable: quarter}}, v1alpha1.ReplicaSpec{Template: ours}
	policy := func(kind string, pace v1alpha1.Pace) client.Object {
		return &v1alpha1.RolloutPolicy{ObjectMeta: meta, Spec: v1alpha1.RolloutPolicySpec{
			Target: v1alpha1.Target{Kind: kind, Name: "web"}, Rollout: &v1alpha1.PolicyRollout{Pace: pace}}}
	}
	return map[string][]client.Object{
		"PodSet": {&v1alpha1.PodSet{ObjectMeta: meta, Spec: v1alpha1.PodSetSpec{Replicas: &replicas, ReplicaSpec: replica, Rollout: &v1alpha1.PodSetRollout{Pace: pace}}}},
		"GroupSet": {&v1alpha1.GroupSet{ObjectMeta: meta, Spec: v1alpha1.GroupSetSpec{
			Replicas: &replicas, Roles: []v1alpha1.Role{{Name: "serve", ReplicaSpec: replica}}, Rollout: &v1alpha1.GroupSetRollout{Pace: pace}}}},
		"StatefulSet": {policy(v1alpha1.KindStatefulSet, pace), &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}}}},
		"Deployment": {policy(v1alpha1.KindDeployment, v1alpha1.Pace{}), &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: selector, Template: template,
			Strategy: appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: quarter, MaxSurge: new(intstr.FromInt32(0))}}}}},
	}
}

// rollLoaded brings a kind up on v1, loads what is stored into another world, and rolls it to v2 there.
func rollLoaded(t testing.TB, kind string, replicas int32) (created, onV2 int, took time.Duration) {
	run := func(w *World, image string) {
		defer w.Close()
		w.Start()
		for _, object := range rolling(replicas, image)[kind] {
			if err := w.Apply(object); err != nil {
				t.Fatal(err)
			}
		}
		w.Run(10 * time.Minute)
	}
	live, w := New(epoch.Add(-time.Hour)), New(epoch)
	run(live, "v1")
	w.Load(live.Server.everything()...)
	w.Changed = func(c Change) {
		if _, isPod := c.Object().(*corev1.Pod); isPod {
			if took = w.Now().Sub(epoch); c.Before == nil {
				created++
			}
		}
	}
	run(w, "v2")
	for _, pod := range All[*corev1.Pod](w.Server) {
		if serves(pod) && pod.Spec.Containers[0].Image == "v2" {
			onV2++
		}
	}
	return created, onV2, took
}

func TestLoadedObjectsRollOut(t *testing.T) {
	for kind := range rolling(0, "") {
		// Four batches of two, each with a second to stop and a second to start.
		if created, onV2, took := rollLoaded(t, kind, 8); created != 8 || onV2 != 8 || took.Round(time.Second) != 8*time.Second {
			t.Errorf("%s: %d pods are made and %d serve v2 after %s, want 8 and 8 after 8s", kind, created, onV2, took)
		}
	}
}

func BenchmarkLargeRollout(b *testing.B) {
	for _, kind := range []string{"PodSet", "StatefulSet", "Deployment"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				rollLoaded(b, kind, 2000)
			}
		})
	}
}
